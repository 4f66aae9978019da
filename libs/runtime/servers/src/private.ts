import { chmodSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';

/** What release 1.0.0 left in a data folder, readable by everyone. */
const ONCE_PUBLIC = /^(redis|kafka|leftovers-[0-9a-f]{8}|(up|demo)\.json)$/;

/** Another user's file, a file system without modes or without writing, a file that has just gone. */
const NOT_OURS_TO_CHANGE = ['EPERM', 'EACCES', 'ENOTSUP', 'EROFS', 'ENOENT'];

/**
 * Makes the data folder, and our state in it, private to its user. A folder that the user chose
 * and that holds other things too, such as a home folder, keeps its own mode.
 */
export function makeDataFolderPrivate(dataDir: string): void {
  ifAllowed(() => {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    const names = readdirSync(dataDir);
    const ours = names.filter((name) => ONCE_PUBLIC.test(name));
    for (const name of ours) makePrivate(join(dataDir, name));
    const isOursAlone = ours.length > 0 && ours.length === names.length;
    if (isOursAlone || basename(dataDir) === '.amba-twitter') makePrivate(dataDir);
  });
}

/** Closes a file, or a folder with all that is in it, to other users. Links in it are left alone. */
export function makePrivate(path: string): void {
  ifAllowed(() => {
    closeToOthers(path);
    if (!statSync(path).isDirectory()) return;
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      if (!entry.isSymbolicLink()) makePrivate(join(path, entry.name));
    }
  });
}

function closeToOthers(path: string): void {
  const { mode } = statSync(path);
  if (mode & 0o077) chmodSync(path, mode & 0o700);
}

function ifAllowed(change: () => void): void {
  try {
    change();
  } catch (error) {
    if (!NOT_OURS_TO_CHANGE.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}
