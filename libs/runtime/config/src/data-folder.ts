import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** What tells one data folder from another, since containers share a path and change their host name. */
export function readFolderId(dataDir: string): string | undefined {
  try {
    return readFileSync(join(dataDir, 'id'), 'utf8') || undefined;
  } catch {
    return undefined;
  }
}

/** Gives the folder an id if it has none. Still nothing if the folder cannot be written. */
export function ensureFolderId(dataDir: string): string | undefined {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    // A full disk can leave the file empty.
    const flag = statSync(join(dataDir, 'id'), { throwIfNoEntry: false })?.size === 0 ? 'w' : 'wx';
    const id = randomBytes(8).toString('hex');
    writeFileSync(join(dataDir, 'id'), id, { flag, mode: 0o600, flush: true });
  } catch {
    // It has one, or else it is read-only.
  }
  return readFolderId(dataDir);
}
