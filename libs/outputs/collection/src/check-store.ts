import { SECOND, UserError } from '@amba/common';
import type { CheckStore } from '@amba/deletions';
import type { CollectionThread } from './thread.ts';
import { lastingDescriptor } from './unused-space.ts';

type Thread = Pick<CollectionThread, 'call'>;
type Pause = (durationMs: number) => Promise<void>;

/** The parsers' turn at the write lock. */
const TURN_MS = 20;
const MOST_TRIES = 100;

export function checkStore(path: string, thread: Thread, pause: Pause): CheckStore {
  return {
    readCheck: () => thread.call('readCheck'),
    saveCheck: (check, question) => thread.call('saveCheck', check, question),
    readQuestion: () => thread.call('readQuestion'),
    idsAfter: (id, scope) => thread.call('idsAfter', id, scope),
    applyDeletions: (deletions, position) => thread.call('applyDeletions', deletions, position),
    wipe: () => wipe(path, thread, pause),
  };
}

/** Removed tweets stay in broken lines, the search index, the write-ahead log and unused space. */
async function wipe(path: string, thread: Thread, pause: Pause): Promise<void> {
  let row: number | undefined;
  while ((row = await thread.call('removeBrokenCopies', row))) await pause(TURN_MS);
  for (let first = true; !(await thread.call('compactSearch', first)); first = false) {
    await pause(TURN_MS);
  }
  const descriptor = lastingDescriptor(path);
  for (let [page, tries] = [0, 0]; tries < MOST_TRIES;) {
    const next = await thread.call('zeroUnusedSpace', descriptor, page);
    if (next === 'done') return;
    [page, tries] = next === 'busy' ? [page, tries + 1] : [next, 0];
    await pause(next === 'busy' ? SECOND / 5 : TURN_MS);
  }
  throw new UserError(
    'a program keeps a query of the collection open, so the bytes of removed tweets cannot be wiped yet',
  );
}
