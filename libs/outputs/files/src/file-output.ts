import { readdir, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describeError, LinePacker, MINUTE, withDeadline } from '@amba/common';
import type { FileSettings } from './settings.ts';
import type { Output, OutputRecord, Refusal } from '@amba/ports';
import { makeFolder, statIfPresent, unlessMissing } from './disk.ts';
import { FileNames } from './names.ts';
import { LockFile } from './lock-file.ts';
import { isFromEarlierPeriod, LiveFile } from './live-file.ts';

const CLOSE_LIMIT_MS = 800;
const CLOSED = 'the output is closed';

const REMEDIES: Record<string, string> = {
  ENOSPC: 'Free some space on that disk, or set a retention',
  EDQUOT: 'Free some space or raise the disk quota',
  EFBIG: 'Set rotateSize below the limit on file size',
  EACCES: 'Let this user write to the file and its folder',
  EPERM: 'Let this user write to the file and its folder',
  EROFS: 'Choose a folder that is not read-only',
};

/** Appends records, one a line, to the first of the output's files that no other writer holds. */
export class FileOutput implements Output {
  private readonly names: FileNames;
  /** How many records of an array are durable, while its write has not yet succeeded. */
  private readonly written = new WeakMap<readonly OutputRecord[], { count: number }>();
  private readonly packer = new LinePacker();
  private live?: LiveFile;
  private queue: Promise<void> = Promise.resolve();
  /** Rejects the latest call. */
  private giveUp?: (error: Error) => void;
  private closed = false;
  private sweptAt = -Infinity;

  constructor(
    private readonly settings: FileSettings,
    private readonly header: string | undefined,
    private readonly timeoutMs: number,
  ) {
    this.names = new FileNames(settings.path);
  }

  async maintain(): Promise<void> {
    await this.inTurn(async () => {
      // First, because it may free the space that all else needs.
      await this.applyRetention();
      const live = await this.holdFile();
      await live.maintain();
      await this.tendUnheldFiles(live.number);
    });
  }

  async write(records: readonly OutputRecord[]): Promise<Refusal[]> {
    const done = this.written.get(records) ?? { count: 0 };
    this.written.set(records, done);
    while (done.count < records.length) {
      await this.inTurn(async () => {
        const { lines, count } = this.packer.pack(
          records.slice(done.count).map(({ value }) => value),
          this.settings.rotateSize,
        );
        if (count > 0) await (await this.holdFile()).append(lines);
        done.count += count;
      });
    }
    this.written.delete(records);
    return [];
  }

  /** The lock outlasts a step that is stuck on the disk, since that step may still write. */
  async close(): Promise<void> {
    this.closed = true;
    const released = this.queue.then(() => this.releaseFile());
    await withDeadline(released, CLOSE_LIMIT_MS, 'closing').catch(() => undefined);
    this.giveUp?.(new Error(CLOSED));
  }

  /** A step that is overdue cannot be stopped, so the next one waits behind it. */
  private async inTurn(step: () => Promise<void>): Promise<void> {
    const turn = new Promise<void>((resolve, reject) => {
      this.giveUp = reject;
      this.queue = this.queue
        .then(() => {
          if (this.closed) throw new Error(CLOSED);
          return step();
        })
        .then(resolve, reject);
    });
    await withDeadline(turn, this.timeoutMs, 'the disk').catch((cause: NodeJS.ErrnoException) => {
      const remedy = REMEDIES[cause.code ?? ''] ?? 'Check the path and its disk';
      const problem = `Cannot write to ${this.settings.path} (${describeError(cause)})`;
      throw new Error(`${problem}. ${remedy}.`, { cause });
    });
  }

  private async holdFile(): Promise<LiveFile> {
    if (this.live && !(await this.live.lock.isInPlace())) await this.releaseFile();
    if (!this.live) {
      const found = await statIfPresent(this.settings.path);
      if (found && !found.isFile()) throw new Error('it is not a regular file');
      await makeFolder(this.names.folder);
    }
    for (let number = 1; !this.live; number++) this.live = await this.lockFile(number);
    await this.live.repair();
    if (this.live.lock.note.owner !== this.names.name) {
      await this.live.lock.update({ owner: this.names.name });
    }
    return this.live;
  }

  private async lockFile(number: number): Promise<LiveFile | undefined> {
    const lock = await LockFile.lock(this.names.lock(number));
    if (!lock) return undefined;
    const { owner = this.names.name } = lock.note;
    if (number === 1 || owner === this.names.name) {
      return new LiveFile(number, lock, this.names, this.settings, this.header);
    }
    await lock.release();
    return undefined;
  }

  private async releaseFile(): Promise<void> {
    const { live } = this;
    this.live = undefined;
    await live?.lock.release();
  }

  /** Repairs and rotates for replicas that died or were scaled away. */
  private async tendUnheldFiles(ownNumber: number): Promise<void> {
    for (let number = 1; await statIfPresent(this.names.lock(number)); number++) {
      if (number === ownNumber || !(await this.needsTending(number))) continue;
      const live = await this.lockFile(number);
      try {
        await live?.repair();
        await live?.maintain();
      } finally {
        await live?.lock.release();
      }
    }
  }

  private async needsTending(number: number): Promise<boolean> {
    // Windows refuses to read a locked file, whose writer looks after it anyway.
    const note = await LockFile.peek(this.names.lock(number)).catch(() => undefined);
    if (note?.pending) return true;
    const found = await statIfPresent(this.names.live(number));
    return !!found?.size && isFromEarlierPeriod(found, this.settings.rotateEvery);
  }

  private async applyRetention(): Promise<void> {
    const { retention } = this.settings;
    const now = Date.now();
    if (retention === undefined || now - this.sweptAt < Math.min(retention, MINUTE)) return;
    const { folder } = this.names;
    for (const name of (await readdir(folder).catch(unlessMissing)) ?? []) {
      const expired = (this.names.rotatedAt(name) ?? now) < now - retention;
      if (expired) await unlink(join(folder, name)).catch(unlessMissing);
    }
    this.sweptAt = now;
  }
}
