// When SQLite moves rows to another page, it can leave their old bytes in the unused middle of the
// first, also with secure_delete. Only VACUUM would clear those, and it needs the write lock for as
// long as copying the whole file takes. So the unused parts are zeroed here, by the documented file
// format (sqlite.org/fileformat2.html, "B-tree Pages"). SQLite never reads them.
import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  openSync,
  readSync,
  statSync,
  writeSync,
} from 'node:fs';
import { UserError } from '@amba/common';
import type { Collection } from './collection.ts';

const PAGES_AT_ONCE = 1024;
/** By the first byte of a b-tree page. */
const HEADER_BYTES: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 };
/** Other pages start with a page number. From here on, that could look like such a first byte. */
const MOST_PAGES = 2 ** 25;

const descriptors = new Map<string, number>();

/**
 * A descriptor for `zeroUnusedSpace`. Call it in the main thread. It stays open while the file is in
 * place, since closing any descriptor of a file drops all of this process's locks on it.
 */
export function lastingDescriptor(path: string): number {
  const known = descriptors.get(path);
  if (known !== undefined && isFile(known, path)) return known;
  const opened = openSync(path, 'r+');
  descriptors.set(path, opened);
  if (known !== undefined) closeSync(known);
  return opened;
}

const isFile = (descriptor: number, path: string): boolean =>
  fstatSync(descriptor, { bigint: true }).ino === statSync(path, { bigint: true }).ino;

/** Does some pages after the first `from`, and gives how many are done, if more are left. */
export async function zeroUnusedSpace(
  collection: Collection,
  descriptor: number,
  from: number,
): Promise<number | 'busy' | 'done'> {
  if (!collection.emptyLog()) return 'busy';
  return collection.write(() => {
    // With the write lock and an empty log, nobody else writes to the file, and it is up to date.
    if (statSync(`${collection.path}-wal`).size > 0) return 'busy';
    const setting = (name: string): number =>
      collection.get<Record<string, number>>(`PRAGMA ${name}`)![name]!;
    const [pageBytes, pages] = [setting('page_size'), setting('page_count')];
    if (!isFile(descriptor, collection.path)) throw new UserError('the collection was moved');
    if (pages >= MOST_PAGES || setting('auto_vacuum') !== 0) {
      throw new UserError('a collection of this size, or with auto_vacuum, cannot be wiped');
    }

    const chunk = Buffer.alloc(PAGES_AT_ONCE * pageBytes);
    const length = readSync(descriptor, chunk, 0, chunk.length, from * pageBytes);
    const zeros = Buffer.alloc(pageBytes);
    for (let at = 0; at + pageBytes <= length; at += pageBytes) {
      const [start, end] = unusedPart(chunk.subarray(at, at + pageBytes));
      if (chunk.subarray(at + start, at + end).equals(zeros.subarray(start, end))) continue;
      writeSync(descriptor, zeros, start, end - start, from * pageBytes + at + start);
    }
    fdatasyncSync(descriptor);

    // A cached page would bring the bytes back. Any commit makes other connections drop theirs.
    collection.run('PRAGMA shrink_memory');
    collection.run(`PRAGMA user_version = ${setting('user_version')}`);
    return from + PAGES_AT_ONCE < pages ? from + PAGES_AT_ONCE : 'done';
  });
}

/** What lies between a b-tree page's list of cells and the cells themselves. */
function unusedPart(page: Buffer): [start: number, end: number] {
  const header = HEADER_BYTES[page[0]!];
  if (header === undefined) return [0, 0];
  const [start, end] = [header + 2 * page.readUInt16BE(3), page.readUInt16BE(5) || 2 ** 16];
  return start <= end && end <= page.length ? [start, end] : [0, 0];
}
