import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { SECOND, sleep, UserError } from '@amba/common';

const ORPHAN_WAIT_MS = 40 * SECOND;
const POLL_MS = 50;

export interface FolderLock {
  /** For the server to inherit, so that the folder stays locked for as long as the server lives. */
  readonly serverFd: number;
  readonly release: () => void;
}

/**
 * Takes a data folder. The kernel frees these locks when their holders die, so none goes stale.
 * There are two, to tell a folder in use (refused) from one whose server is still shutting down
 * after its owner was killed (waited for).
 */
export async function lockFolder(dataDir: string, signal?: AbortSignal): Promise<FolderLock> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const ownerFd = openSync(join(dataDir, 'owner.lock'), 'a');
  const serverFd = openSync(join(dataDir, 'server.lock'), 'a');
  const release = (): void => [serverFd, ownerFd].forEach((fd) => closeSync(fd));
  const inUse = new UserError(
    `The data folder ${dataDir} is in use by another amba-twitter. Stop that one first.`,
  );
  try {
    if (!tryLock(ownerFd)) throw inUse;
    const giveUpAt = performance.now() + ORPHAN_WAIT_MS;
    while (!tryLock(serverFd)) {
      if (performance.now() > giveUpAt) throw inUse;
      await sleep(POLL_MS);
      signal?.throwIfAborted();
    }
    return { serverFd, release };
  } catch (error) {
    release();
    throw error;
  }
}
