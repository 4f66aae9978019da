import { existsSync, type BigIntStats } from 'node:fs';
import { access, constants, mkdir, open, stat, type FileHandle } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { UserError } from '@amba/common';
import type { Finding } from '@amba/ports';

/** Turns "no such file" into nothing. */
export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}

/** With big integers, because an inode number can be too large for a double. */
export function statIfPresent(path: string): Promise<BigIntStats | undefined> {
  return stat(path, { bigint: true }).catch(unlessMissing);
}

export async function withFile<T>(
  path: string,
  flags: string,
  use: (file: FileHandle) => Promise<T>,
): Promise<T> {
  const file = await open(path, flags);
  try {
    return await use(file);
  } finally {
    await file.close();
  }
}

/** Fewer bytes than asked for if the file ends first. */
export async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** A short write is carried on, so that a full disk shows as its error. */
export async function writeAll(file: FileHandle, bytes: Buffer, position?: number): Promise<void> {
  for (let done = 0; done < bytes.length;) {
    const at = position === undefined ? null : position + done;
    done += (await file.write(bytes, done, bytes.length - done, at)).bytesWritten;
  }
}

/** Makes the names in a folder durable. Windows cannot sync a folder. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform !== 'win32') await withFile(folder, 'r', (handle) => handle.sync());
}

export async function makeFolder(folder: string, mode?: number): Promise<void> {
  const topmost = await mkdir(resolve(folder), { recursive: true, mode });
  if (topmost === undefined) return;
  for (let made = resolve(folder); made.length >= topmost.length; made = dirname(made)) {
    await syncFolder(dirname(made));
  }
}

export async function checkPath(path: string): Promise<Finding> {
  let nearest = path;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  await access(nearest, constants.W_OK).catch(() => {
    throw new UserError(`cannot write to ${nearest}.\nChange its owner or the output's path.`);
  });
  return { ok: `${path} can be written` };
}
