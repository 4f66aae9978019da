/** Every key that amba-twitter uses. docs/architecture.md describes their contents. */
export const KEYS = {
  lines: 'amba:lines',
  totals: 'amba:totals',
  received: 'amba:received',
  coverage: 'amba:coverage',
  outputs: 'amba:outputs',
  deadLetters: 'amba:dead-letters',
  replays: 'amba:dead-letters:replays',
  letterFolders: 'amba:dead-letters:folders',
  gaps: 'amba:gaps',
  newGaps: 'amba:gaps:new',
  workers: 'amba:slots',
  heartbeats: 'amba:reports',
  orders: 'amba:orders',
  documents: 'amba:documents',
  samples: 'amba:samples',
  // The rest are prefixes, followed by a name.
  lease: 'amba:lease:',
  output: 'amba:output:',
  intents: 'amba:intents:',
  seen: 'amba:seen:',
  seenBefore: 'amba:seen-before:',
} as const;
