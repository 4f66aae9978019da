import { hash, randomBytes, randomUUID } from 'node:crypto';
import { readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { LineFramer, SECOND, sleep } from '@amba/common';
import type { Config } from '@amba/config';
import { makeFolder, syncFolder } from '@amba/files';
import type { DeadLetter } from '@amba/ports';
import { lease, noteLetterFolder, type Connection } from '@amba/redis';

const FILE_NAME = /^\d+-\w+\.(\d+)\.jsonl$/;
const LOCK_MS = 10 * SECOND;

/** One folder for each API address, so that a simulator's tweets are never replayed as X's. */
export function letterFolderOf({ dataDir, x }: Config): string {
  return join(dataDir, `dead-letters-${hash('sha256', x.apiUrl).slice(0, 8)}`);
}

/**
 * Lets one process at a time move letters between Redis and files. A letter is written to its new
 * place before it leaves the old one, so a crash or a lapsed lock can only leave a second copy.
 */
export async function withLock<T>(
  redis: Connection,
  step: () => Promise<T>,
  onWait?: () => void,
): Promise<T> {
  const lock = lease(redis, 'dead-letters', randomUUID(), LOCK_MS);
  for (; !(await lock.hold()); await sleep(20)) onWait?.();
  return step().finally(() => lock.release());
}

/** A folder of dead letters, as JSON lines. A file never changes, and its name holds its count. */
export class LetterFiles {
  constructor(
    readonly id: string,
    readonly path: string,
  ) {}

  /** Oldest first. */
  async names(): Promise<string[]> {
    const names = await readdir(this.path).catch(noneIfMissing);
    return names.filter((name) => FILE_NAME.test(name)).sort();
  }

  /** Nothing, if another process has just replaced the file. */
  async read(name: string): Promise<DeadLetter[]> {
    const framed = readFile(join(this.path, name)).then((all) =>
      new LineFramer(Infinity).push(all),
    );
    return (await framed.catch(noneIfMissing)).map((json) => {
      const { base64, ...about } = JSON.parse(json.toString()) as DeadLetter & { base64: string };
      return { ...about, line: Buffer.from(base64, 'base64') };
    });
  }

  /** Resolves once the letters are durable. */
  async add(letters: DeadLetter[], at = Date.now()): Promise<void> {
    if (letters.length === 0) return;
    const lines = letters.map(
      ({ line, ...about }) => `${JSON.stringify({ ...about, base64: line.toString('base64') })}\n`,
    );
    const file = join(this.path, `${at}-${randomBytes(4).toString('hex')}.${lines.length}.jsonl`);
    await makeFolder(this.path, 0o700);
    try {
      await writeFile(`${file}.part`, lines.join(''), { mode: 0o600, flush: true });
      await rename(`${file}.part`, file);
    } finally {
      await rm(`${file}.part`, { force: true });
    }
    await syncFolder(this.path);
  }

  async replace(name: string, letters: DeadLetter[]): Promise<void> {
    await this.add(letters, Number.parseInt(name, 10));
    await rm(join(this.path, name), { force: true });
  }

  /** Tells Redis how many letters are here, and which of its own it may drop for that. */
  async report(redis: Connection, moved?: DeadLetter[]): Promise<void> {
    const counts = (await this.names()).map((name) => Number(FILE_NAME.exec(name)?.[1]));
    const count = counts.reduce((sum, each) => sum + each, 0);
    await noteLetterFolder(redis, { id: this.id, host: hostname(), path: this.path, count }, moved);
  }
}

function noneIfMissing(error: NodeJS.ErrnoException): never[] {
  if (error.code !== 'ENOENT') throw error;
  return [];
}
