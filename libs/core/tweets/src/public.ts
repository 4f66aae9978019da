// The package's published entry, for people who write consumers and transformers.
export { authorOf, fullText, linksOf } from './helpers.ts';
export { ambaEventSchema } from './schema.ts';
export type { AmbaEvent, EditableTweet as Tweet, Transformer } from './schema.ts';
