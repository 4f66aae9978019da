import type { Collection } from './collection.ts';
import { compactSearch } from './compaction.ts';
import { idsAfter, readCheck, readQuestion, saveCheck } from './deletion-checks.ts';
import {
  applyDeletions,
  markPublished,
  removeBrokenCopies,
  unpublishedDeletions,
} from './deletions.ts';
import { saveHistory } from './history.ts';
import { expireLines } from './retention.ts';
import { storeLines } from './store.ts';
import { zeroUnusedSpace } from './unused-space.ts';

/** What a CollectionThread can be asked. Arguments and results are copied between threads. */
export const OPERATIONS = {
  /** Fails if writing would. */
  probe: (collection: Collection) => collection.write(() => undefined),
  storeLines,
  expireLines,
  compactSearch,
  saveHistory,
  idsAfter,
  readCheck,
  readQuestion,
  saveCheck,
  applyDeletions,
  removeBrokenCopies,
  unpublishedDeletions,
  markPublished,
  zeroUnusedSpace,
} satisfies Record<string, (collection: Collection, ...args: never[]) => unknown>;

type Operations = typeof OPERATIONS;
export type Operation = keyof Operations;
export type ArgumentsOf<Name extends Operation> =
  Parameters<Operations[Name]> extends [Collection, ...infer Rest] ? Rest : never;
export type ResultOf<Name extends Operation> = Awaited<ReturnType<Operations[Name]>>;

export type Request = { name: Operation; args: unknown[] } | { name: 'close' };
export type Reply =
  | { kind: 'done'; result: unknown }
  | { kind: 'moved' }
  | { kind: 'locked' | 'failed'; reason: string };
