import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { megabytes, UserError } from '@amba/common';
import { counted, damaged, type Chunks } from './bytes.ts';
import { hasPlaceInOrder, readingOrder } from './companions.ts';

/** A file inside a zip or tar file. Its bytes can be read until the next member is asked for. */
export interface Member {
  readonly path: string;
  readonly bytes: Chunks;
  /** What it took in a zip file. */
  readonly packedBytes?: number;
}

/** The most that is kept in memory where a container cannot be read as a stream. */
const MAX_HELD_BYTES = 256 * 1024 * 1024;
/** Hidden files, and the pictures, films and viewer that fill an account download. */
const PASSED_OVER =
  /(^|[\\/])(\.[^.\\/]|\._|__MACOSX[\\/])|\.(jpe?g|png|gif|webp|svg|ico|mp4|mov|m4a|ts|html?|css|woff2?|ttf|eot)$/i;

/** Counts bytes that are kept in memory, and throws with this advice when they pass the limit. */
function heldBytes(advice: string): (bytes: number) => void {
  let total = 0;
  return (bytes) => {
    if ((total += bytes) <= MAX_HELD_BYTES) return;
    throw new UserError(`this needs over ${megabytes(MAX_HELD_BYTES)} of memory: ${advice}`);
  };
}

function inOrder(paths: string[]): string[] {
  const wanted = new Set(paths.filter((path) => !PASSED_OVER.test(path)));
  return readingOrder([...wanted].sort(), (path) => wanted.has(path));
}

export async function filesInFolder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries
    .filter((entry) => entry.isFile() || entry.isSymbolicLink())
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)));
  return inOrder(paths).map((path) => join(folder, path));
}

/** A zip file has its index at its end, so one that is not a file on disk is held in memory. */
export async function* zipMembers(source: string | Chunks): AsyncIterable<Member> {
  const { default: yauzl } = await import('yauzl');
  const hold = heldBytes('give the zip file by its own name');
  const opening =
    typeof source === 'string'
      ? yauzl.openPromise(source, { autoClose: false })
      : yauzl.fromBufferPromise(await buffer(counted(source, hold)));
  const zip = await opening.catch((error: unknown) => Promise.reject(damaged('zip', error)));
  try {
    const entries = new Map<string, import('yauzl').Entry>();
    for await (const entry of zip.eachEntry()) entries.set(entry.fileName, entry);
    if (entries.has('xl/workbook.xml')) {
      throw new UserError('this is an Excel workbook: save it as CSV UTF-8, with its ids as text');
    }
    for (const path of inOrder([...entries.keys()].filter((name) => !name.endsWith('/')))) {
      const entry = entries.get(path)!;
      if (entry.isEncrypted()) throw new UserError('the zip file has a password: unpack it first');
      const bytes = await zip.openReadStreamPromise(entry);
      try {
        yield { path, bytes, packedBytes: entry.compressedSize };
      } finally {
        bytes.destroy();
      }
    }
  } finally {
    zip.close();
  }
}

/** A tar file can only be read in its own order, so members that need another are held to its end. */
export async function* tarMembers(source: Chunks): AsyncIterable<Member> {
  const { default: tar } = await import('tar-stream');
  const hold = heldBytes('unpack the tar file, and give its folder');
  const held = new Map<string, Buffer[]>();
  const entries = tar.extract();
  // The loop below is given any error of the pipeline.
  pipeline(source, entries as unknown as NodeJS.WritableStream, () => undefined);
  try {
    for await (const entry of entries) {
      const { name: path, type } = entry.header;
      const chunks = (entry as Chunks)[Symbol.asyncIterator]();
      // Without `return`, since to end a member early would end the whole tar file.
      const bytes = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) };
      if (type === 'file' && !PASSED_OVER.test(path)) {
        if (!hasPlaceInOrder(path)) yield { path, bytes };
        else held.set(path, (await Readable.from(counted(bytes, hold)).toArray()) as Buffer[]);
      }
      while (!(await chunks.next()).done);
    }
  } catch (error) {
    throw damaged('tar', error);
  }
  for (const path of inOrder([...held.keys()]))
    yield { path, bytes: Readable.from(held.get(path)!) };
}
