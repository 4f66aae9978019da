import type { BigIntStats } from 'node:fs';
import { access, constants, rename, type FileHandle } from 'node:fs/promises';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import type { FileSettings } from './settings.ts';
import { readAt, statIfPresent, syncFolder, withFile, writeAll } from './disk.ts';
import type { FileNames } from './names.ts';
import type { Append, LockFile } from './lock-file.ts';

const LF = 0x0a;
/** More than a header's own length, for a byte order mark or gzip's tables. */
const HEAD_MARGIN_BYTES = 1024;

/**
 * One live file, and the sole right to write it. The file is opened anew for each append, so the
 * user may move or delete it at any time.
 */
export class LiveFile {
  private readonly path: string;
  /** Whether we wrote the latest append ourselves, and so know the file's header. */
  private appended = false;

  constructor(
    readonly number: number,
    readonly lock: LockFile,
    private readonly names: FileNames,
    private readonly settings: FileSettings,
    private readonly header?: string,
  ) {
    this.path = names.live(number);
  }

  /** Whole lines, all durable on return. A failure leaves none of them. */
  async append(lines: Buffer): Promise<void> {
    let bytes = await this.pack(lines);
    const found = await statIfPresent(this.path);
    const overflows = found && Number(found.size) + bytes.length > this.settings.rotateSize;
    if (found?.size && (overflows || this.isOld(found) || !(await this.canContinue(found)))) {
      await this.rotate();
    }
    await withFile(this.path, 'a+', async (file) => {
      const stats = await file.stat({ bigint: true });
      const start = Number(stats.size);
      if (start === 0 && this.header !== undefined) {
        bytes = await this.pack(Buffer.concat([Buffer.from(`${this.header}\n`), lines]));
      } else if (start > 0 && !this.settings.gzip && (await readAt(file, start - 1, 1))[0] !== LF) {
        bytes = Buffer.concat([Buffer.of(LF), bytes]);
      }
      if (start === 0 || !this.isAsWeLeftIt(stats)) await syncFolder(this.names.folder);
      const append = {
        inode: String(stats.ino),
        start,
        end: start + bytes.length,
      };
      await this.lock.announce(append, bytes);
      try {
        await writeAll(file, bytes);
        await file.datasync();
      } catch (error) {
        // If this fails too, the note stays pending and the next call repairs the file.
        await this.repair({ evenIfWhole: true }).catch(() => undefined);
        throw error;
      }
      await this.lock.conclude(append, true);
    });
    this.appended = true;
  }

  /**
   * Cuts off an unfinished append, but only if all that follows its start is what was announced.
   * A whole one stays, and counts as finished.
   */
  async repair({ evenIfWhole = false } = {}): Promise<void> {
    const { append, pending } = this.lock.note;
    if (!append || !pending) return;
    const found = await statIfPresent(this.path);
    const isOurs = found && String(found.ino) === append.inode;
    const stays =
      isOurs && found.size > append.start
        ? await withFile(this.path, 'r+', (file) => this.cut(file, append, evenIfWhole))
        : false;
    await this.lock.conclude(append, stays);
  }

  async maintain(): Promise<void> {
    const found = await statIfPresent(this.path);
    if (found?.size && this.isOld(found)) await this.rotate();
    else await access(found ? this.path : this.names.folder, constants.W_OK);
  }

  /** Gives whether the append was whole and has stayed. */
  private async cut(file: FileHandle, append: Append, evenIfWhole: boolean): Promise<boolean> {
    const announced = await this.lock.announcedBytes(append);
    const written = await readAt(file, append.start, append.end - append.start + 1);
    const whole = written.subarray(0, announced.length).equals(announced);
    const isAllOurs = written.length <= announced.length;
    const stays = whole && !(evenIfWhole && isAllOurs);
    // After a power cut, blocks that never reached the disk read as zeros.
    if (!stays && isAllOurs && written.every((byte, at) => byte === announced[at] || byte === 0)) {
      await file.truncate(append.start);
    }
    await file.datasync();
    return stays;
  }

  private pack(lines: Buffer): Promise<Buffer> {
    return this.settings.gzip ? promisify(zlib.gzip)(lines) : Promise.resolve(lines);
  }

  private isOld(found: BigIntStats): boolean {
    return isFromEarlierPeriod(found, this.settings.rotateEvery);
  }

  private isAsWeLeftIt({ ino, size }: BigIntStats): boolean {
    const { append } = this.lock.note;
    return this.appended && append?.inode === String(ino) && append.end === Number(size);
  }

  private async canContinue(found: BigIntStats): Promise<boolean> {
    if (this.isAsWeLeftIt(found)) return true;
    // A gzip file that someone else wrote may be cut short, which would hide all that we add.
    if (this.settings.gzip && this.lock.note.append?.end !== Number(found.size)) return false;
    if (this.header === undefined) return true;
    const length = Buffer.byteLength(this.header) + HEAD_MARGIN_BYTES;
    let head = await withFile(this.path, 'r', (file) => readAt(file, 0, length));
    if (this.settings.gzip)
      head = zlib.gunzipSync(head, {
        finishFlush: zlib.constants.Z_SYNC_FLUSH,
      });
    // The decoder drops a byte order mark, so a file with or without one is continued.
    const firstLine = (bytes: Buffer): string | undefined =>
      new TextDecoder().decode(bytes).split(/\r?\n/, 1)[0];
    return firstLine(head) === firstLine(Buffer.from(this.header));
  }

  private async rotate(): Promise<void> {
    // After a power cut, an append that still looked unfinished could not be found in its file.
    await this.lock.sync();
    let at = Date.now();
    while (await statIfPresent(this.names.rotated(this.number, at))) at += 1;
    await rename(this.path, this.names.rotated(this.number, at));
    await syncFolder(this.names.folder);
  }
}

/** Periods count from the epoch, so "1d" ends at midnight UTC whenever the writer started. */
export function isFromEarlierPeriod({ mtimeMs }: BigIntStats, periodMs?: number): boolean {
  if (periodMs === undefined) return false;
  return Math.floor(Number(mtimeMs) / periodMs) < Math.floor(Date.now() / periodMs);
}
