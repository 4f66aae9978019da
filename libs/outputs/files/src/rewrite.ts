import { createReadStream, type BigIntStats } from 'node:fs';
import { constants, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline as connect } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { UserError } from '@amba/common';
import { tryLock } from 'fs-native-extensions';
import { readAt, statIfPresent, syncFolder, withFile, writeAll } from './disk.ts';
import { LockFile } from './lock-file.ts';
import { FileNames } from './names.ts';

type Bytes = AsyncIterable<Buffer>;

/** A file that no parser writes to, in its plain form even if it is compressed. */
export interface ClosedFile {
  read(): Bytes;
  /** After a crash the file is either as it was, or wholly replaced. */
  replace(bytes: Bytes): Promise<void>;
}

/** Keeps the parsers from the file while it is used, and refuses one that a parser holds. */
export async function withClosedFile<T>(
  given: string,
  use: (file: ClosedFile) => Promise<T>,
): Promise<T> {
  const path = await realpath(given);
  const locks: LockFile[] = [];
  try {
    // A parser that writes through a symbolic link has its lock beside the link.
    for (const name of new Set([join(await realpath(dirname(given)), basename(given)), path])) {
      const lockPath = new FileNames(name).lock(1);
      if (!(await statIfPresent(lockPath))) continue;
      const lock = await LockFile.lock(lockPath);
      if (!lock) {
        throw new UserError(
          'a parser is writing to it. Stop the parsers, or wait for its rotation',
        );
      }
      locks.push(lock);
      if (lock.note.pending) {
        throw new UserError('a parser died while writing to it. Start and stop one to repair it');
      }
    }
    const found = await stat(path, { bigint: true });
    if (!found.isFile()) throw new UserError('it is not a regular file');
    const magic = await withFile(path, 'r', (file) => readAt(file, 0, 2));
    const gzip = magic.equals(Buffer.of(0x1f, 0x8b));
    return await use({
      read: () => read(path, gzip),
      replace: (bytes) => replace(path, found, bytes, gzip),
    });
  } finally {
    for (const lock of locks) await lock.release();
  }
}

function read(path: string, gzip: boolean): Bytes {
  const bytes = createReadStream(path);
  // A failure of either stream reaches whoever reads the last one.
  return gzip ? connect(bytes, createGunzip(), () => undefined) : bytes;
}

async function replace(path: string, old: BigIntStats, bytes: Bytes, gzip: boolean): Promise<void> {
  // Always the same name, so that the next run reuses what a crash has left.
  const draftPath = join(dirname(path), `.${basename(path)}.rewriting`);
  const draft = await open(draftPath, constants.O_RDWR | constants.O_CREAT, 0o600);
  const isUnchanged = async (): Promise<boolean> => {
    const now = await statIfPresent(path);
    return now?.ino === old.ino && now.size === old.size && now.mtimeNs === old.mtimeNs;
  };
  try {
    if (!tryLock(draft.fd)) throw new UserError('another command is rewriting it');
    try {
      if (!(await isUnchanged())) throw changedMeanwhile();
      await draft.truncate();
      const write = async (chunks: Bytes): Promise<void> => {
        for await (const chunk of chunks) await writeAll(draft, chunk);
      };
      await (gzip ? pipeline(bytes, createGzip(), write) : write(bytes));
      // Only root may give a file away. For others it is theirs already, or becomes so.
      await draft.chown(Number(old.uid), Number(old.gid)).catch(() => undefined);
      await draft.chmod(Number(old.mode & 0o777n));
      // Rotation goes by the time of the last write.
      await draft.utimes(old.atime, old.mtime);
      await draft.sync();
      if (!(await isUnchanged())) throw changedMeanwhile();
      await rename(draftPath, path);
    } catch (error) {
      await rm(draftPath, { force: true });
      throw error;
    }
    await syncFolder(dirname(path));
  } finally {
    await draft.close();
  }
}

const changedMeanwhile = (): UserError => new UserError('another program has changed it meanwhile');
