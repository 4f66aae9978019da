import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { describeError, UserError } from '@amba/common';

const BUSY_TIMEOUT_MS = 50;

const [BUSY, READONLY, IOERR, CORRUPT, FULL, CANTOPEN, NOTADB] = [5, 8, 10, 11, 13, 14, 26];
const PERMISSIONS = 'Let this user write to the file and its folder';
const REMEDIES: Record<number, string> = {
  [READONLY]: PERMISSIONS,
  [CANTOPEN]: PERMISSIONS,
  [IOERR]: 'Check that the disk is local, works and has room',
  [FULL]: 'Free some space on that disk',
  [CORRUPT]: 'Move the file away, and a new collection is begun',
  [NOTADB]: 'Choose another path',
};

/**
 * The package is `node:sqlite` for Node 20, and ships its binaries through npm. Its SQLite must be
 * 3.51.3 or later: earlier ones can lose a commit when two processes write and checkpoint at once.
 */
export async function openDatabase(path: string): Promise<DatabaseSyncInstance> {
  const { DatabaseSync } = await import('@photostructure/sqlite');
  return new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS });
}

/** SQLite's primary result code, or 0 for an error that is not SQLite's. */
const codeOf = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

export const isBusy = (error: unknown): boolean => codeOf(error) === BUSY;

/** A failure of SQLite or of the disk, in words that name the file and the remedy. */
export function explained(error: unknown, path: string): unknown {
  if (!codeOf(error) && !(error as NodeJS.ErrnoException).syscall) return error;
  const remedy = REMEDIES[codeOf(error)] ?? 'Check the path and its disk';
  return new UserError(`Cannot use the collection ${path} (${describeError(error)}). ${remedy}.`);
}
