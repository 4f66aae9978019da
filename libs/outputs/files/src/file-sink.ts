import { readdir, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describeError, LinePacker, MINUTE, withDeadline } from '@amba/common';
import type { FileSinkConfig } from '@amba/config';
import type { Refusal, Sink, SinkRecord } from '@amba/ports';
import { makeFolder, statIfPresent, unlessMissing } from './disk.ts';
import { FileNames } from './names.ts';
import { Sidecar } from './sidecar.ts';
import { isFromEarlierPeriod, Slot } from './slot.ts';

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
export class FileSink implements Sink {
  private readonly names: FileNames;
  /** How many records of an array are durable, while its write has not yet succeeded. */
  private readonly written = new WeakMap<readonly SinkRecord[], { count: number }>();
  private readonly packer = new LinePacker();
  private slot?: Slot;
  private queue: Promise<void> = Promise.resolve();
  /** Rejects the latest call. */
  private giveUp?: (error: Error) => void;
  private closed = false;
  private sweptAt = -Infinity;

  constructor(
    private readonly config: FileSinkConfig,
    private readonly header: string | undefined,
    private readonly timeoutMs: number,
  ) {
    this.names = new FileNames(config.path);
  }

  async maintain(): Promise<void> {
    await this.inTurn(async () => {
      // First, because it may free the space that all else needs.
      await this.applyRetention();
      const slot = await this.holdSlot();
      await slot.maintain();
      await this.tendVacantSlots(slot.number);
    });
  }

  async write(records: readonly SinkRecord[]): Promise<Refusal[]> {
    const done = this.written.get(records) ?? { count: 0 };
    this.written.set(records, done);
    while (done.count < records.length) {
      await this.inTurn(async () => {
        const { lines, count } = this.packer.pack(
          records.slice(done.count).map(({ value }) => value),
          this.config.rotateSize,
        );
        if (count > 0) await (await this.holdSlot()).append(lines);
        done.count += count;
      });
    }
    this.written.delete(records);
    return [];
  }

  /** The lock outlasts a step that is stuck on the disk, since that step may still write. */
  async close(): Promise<void> {
    this.closed = true;
    const released = this.queue.then(() => this.releaseSlot());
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
      const problem = `Cannot write to ${this.config.path} (${describeError(cause)})`;
      throw new Error(`${problem}. ${remedy}.`, { cause });
    });
  }

  private async holdSlot(): Promise<Slot> {
    if (this.slot && !(await this.slot.sidecar.isInPlace())) await this.releaseSlot();
    if (!this.slot) {
      const found = await statIfPresent(this.config.path);
      if (found && !found.isFile()) throw new Error('it is not a regular file');
      await makeFolder(this.names.folder);
    }
    for (let number = 1; !this.slot; number++) this.slot = await this.lockSlot(number);
    await this.slot.repair();
    if (this.slot.sidecar.note.owner !== this.names.name) {
      await this.slot.sidecar.update({ owner: this.names.name });
    }
    return this.slot;
  }

  private async lockSlot(number: number): Promise<Slot | undefined> {
    const sidecar = await Sidecar.lock(this.names.sidecar(number));
    if (!sidecar) return undefined;
    const { owner = this.names.name } = sidecar.note;
    if (number === 1 || owner === this.names.name) {
      return new Slot(number, sidecar, this.names, this.config, this.header);
    }
    await sidecar.release();
    return undefined;
  }

  private async releaseSlot(): Promise<void> {
    const { slot } = this;
    this.slot = undefined;
    await slot?.sidecar.release();
  }

  /** Repairs and rotates for replicas that died or were scaled away. */
  private async tendVacantSlots(ownNumber: number): Promise<void> {
    for (let number = 1; await statIfPresent(this.names.sidecar(number)); number++) {
      if (number === ownNumber || !(await this.needsTending(number))) continue;
      const slot = await this.lockSlot(number);
      try {
        await slot?.repair();
        await slot?.maintain();
      } finally {
        await slot?.sidecar.release();
      }
    }
  }

  private async needsTending(number: number): Promise<boolean> {
    // Windows refuses to read a locked file, whose writer looks after it anyway.
    const note = await Sidecar.peek(this.names.sidecar(number)).catch(() => undefined);
    if (note?.pending) return true;
    const found = await statIfPresent(this.names.live(number));
    return !!found?.size && isFromEarlierPeriod(found, this.config.rotateEvery);
  }

  private async applyRetention(): Promise<void> {
    const { retention } = this.config;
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
