import { once } from 'node:events';
import { statSync } from 'node:fs';
import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { describeError, UserError } from '@amba/common';
import { stopSignal } from './terminal.ts';

/** The other end of the pipe has read enough, as `head` does. */
export class ReaderGone extends Error {}

/** Writes to standard output, or to a file, which appears only once it is whole. */
export async function writeBytes(chunks: AsyncIterable<Buffer>, file?: string): Promise<void> {
  if (file === undefined) return writeTo(process.stdout, chunks);
  const found = await stat(file).catch(() => undefined);
  const target = found?.isFile() ? await realpath(file) : file;
  // A pipe or a device is written as it is.
  const draft = found && !found.isFile() ? target : `${target}.${process.pid}.part`;
  const handle = await open(draft, 'w', found?.mode).catch(cannotWrite);
  try {
    const disk = handle.createWriteStream();
    const stream = /\.gz$/i.test(file) ? createGzip() : disk;
    if (stream !== disk) stream.pipe(disk).on('error', (error) => stream.destroy(error));
    await writeTo(stream, chunks, draft === target ? undefined : stopSignal());
    stream.end();
    await once(disk, 'close').catch(cannotWrite);
    if (draft !== target) await rename(draft, target).catch(cannotWrite);
  } finally {
    if (draft !== target) await rm(draft, { force: true });
  }
}

/** A chunk's memory may be used again for the next, so each write is waited for. */
async function writeTo(
  stream: Writable,
  chunks: AsyncIterable<Buffer>,
  signal?: AbortSignal,
): Promise<void> {
  // Each write's callback is given its error.
  stream.on('error', () => undefined);
  for await (const chunk of chunks) {
    if (signal?.aborted) throw new UserError('Stopped. The file was not written.');
    await new Promise<void>((resolve, reject) => {
      stream.write(chunk, (error) => (error ? reject(stream.errored ?? error) : resolve()));
    }).catch(cannotWrite);
  }
}

/** `--file` replaces its file, which must therefore be none of these. */
export function refuseFileInUse(file: string | undefined, inUse: string[], what: string): void {
  const identity = (path: string): string | undefined => {
    const found = statSync(path, { bigint: true, throwIfNoEntry: false });
    return found?.isFile() ? `${found.dev}:${found.ino}` : undefined;
  };
  const own = file && identity(file);
  if (own && inUse.map(identity).includes(own)) {
    throw new UserError(`--file: ${file} is ${what}. Choose another name.`);
  }
}

function cannotWrite(error: NodeJS.ErrnoException): never {
  if (error.code === 'EPIPE') throw new ReaderGone();
  throw new UserError(`cannot write the output: ${describeError(error)}`);
}
