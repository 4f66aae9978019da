import { readdir, unlink } from 'node:fs/promises';
import { join, normalize } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { describeError, LinePacker, MINUTE, withDeadline } from '@amba/common';
import type { FileSettings } from './settings.ts';
import type {
  DestinationState,
  Intent,
  Output,
  OutputContext,
  OutputRecord,
  Written,
} from '@amba/ports';
import { makeFolder, statIfPresent, unlessMissing } from './disk.ts';
import { FileNames } from './names.ts';
import { LockFile, type Note } from './lock-file.ts';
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

/** The nth append of one turn at one of the output's files. */
interface Place {
  readonly file: number;
  readonly turn: string;
  readonly append: number;
}

/** "open": its turn is not over, so it may yet be written. */
type PlaceState = 'stored' | 'open' | 'unwritten';

/** Appends records, one a line, to the first of the output's files that no other writer holds. */
export class FileOutput implements Output<Place> {
  private readonly names: FileNames;
  private readonly packer = new LinePacker();
  private live?: LiveFile;
  private planned?: Place;
  private queue: Promise<void> = Promise.resolve();
  /** Rejects the latest call. */
  private giveUp?: (error: Error) => void;
  private closed = false;
  private sweptAt = -Infinity;

  constructor(
    private readonly settings: FileSettings,
    private readonly context: OutputContext,
  ) {
    this.names = new FileNames(settings.path);
  }

  async maintain(): Promise<DestinationState> {
    await this.queued(async () => {
      // First, because it may free the space that all else needs.
      await this.applyRetention();
      const live = await this.holdFile();
      await live.maintain();
      await this.tendUnheldFiles(live.number);
    });
    return { name: `file:${normalize(this.settings.pathAsWritten)}` };
  }

  plan(): Promise<{ place: Place; maxBytes: number }> {
    return this.queued(async () => {
      const live = this.live && !this.planned ? this.live : await this.holdFile();
      const [turn, appends] = live.lock.note.turns![0]!;
      this.planned = { file: live.number, turn, append: appends + 1 };
      return { place: this.planned, maxBytes: this.settings.rotateSize };
    });
  }

  write(
    { place, keys }: Intent<Place>,
    records: readonly OutputRecord[],
  ): Promise<Written | 'held'> {
    return this.queued(async () => {
      const live = await this.holdFile(place);
      const mayAppend = place === this.planned;
      if (mayAppend && records.length > 0 && stateOf(place, live.lock.note) === 'open') {
        await live.append(this.packer.pack(records.map(({ value }) => value)));
      }
      this.planned = undefined;
      const state =
        place.file === live.number ? stateOf(place, live.lock.note) : await this.lookUp(place);
      if (state === 'open' && keys.length > 0) return 'held';
      return { stored: state === 'stored' ? keys : [], refused: [] };
    });
  }

  /** The lock outlasts a step that is stuck on the disk, since that step may still write. */
  async close(): Promise<void> {
    this.closed = true;
    const released = this.queue.then(() => this.releaseFile());
    await withDeadline(released, CLOSE_LIMIT_MS, 'closing').catch(() => undefined);
    this.giveUp?.(new Error(CLOSED));
  }

  /** A step that is overdue cannot be stopped, so the next one waits behind it. */
  private queued<T>(step: () => Promise<T>): Promise<T> {
    this.context.onRequest?.(this.context.timeoutMs);
    const done = new Promise<T>((resolve, reject) => {
      this.giveUp = reject;
      this.queue = this.queue
        .then(() => {
          if (this.closed) throw new Error(CLOSED);
          return step();
        })
        .then(resolve, reject);
    });
    return withDeadline(done, this.context.timeoutMs, 'the disk').catch(
      (cause: NodeJS.ErrnoException) => {
        const remedy = REMEDIES[cause.code ?? ''] ?? 'Check the path and its disk';
        const problem = `Cannot write to ${this.settings.path} (${describeError(cause)})`;
        throw new Error(`${problem}. ${remedy}.`, { cause });
      },
    );
  }

  /** Any plan but `writing` is given up, by ending its turn. */
  private async holdFile(writing?: Place): Promise<LiveFile> {
    if (this.live && !(await this.live.lock.isInPlace())) await this.releaseFile();
    if (this.live) {
      await this.live.repair();
      if (!this.planned || this.planned === writing) return this.live;
      await this.live.lock.beginTurn(this.names.name);
    }
    this.planned = undefined;
    return (this.live ??= await this.takeFreeFile());
  }

  private async takeFreeFile(): Promise<LiveFile> {
    const found = await statIfPresent(this.settings.path);
    if (found && !found.isFile()) throw new Error('it is not a regular file');
    await makeFolder(this.names.folder);
    let live: LiveFile | undefined;
    for (let number = 1; !live; number++) live = await this.lockFile(number);
    try {
      await live.repair();
      await live.lock.beginTurn(this.names.name);
      return live;
    } catch (error) {
      await live.lock.release();
      throw error;
    }
  }

  /** What became of a place in another writer's file. In a folder that we do not share, nothing. */
  private async lookUp(place: Place): Promise<PlaceState> {
    const path = this.names.lock(place.file);
    if (!(await statIfPresent(path))) return 'unwritten';
    const live = await this.lockFile(place.file);
    if (!live) {
      // Read twice, since a read that meets the writer's update can give half of each note.
      const [note, again] = [await LockFile.peek(path), await LockFile.peek(path)];
      return isDeepStrictEqual(note, again) ? stateOf(place, note) : 'open';
    }
    await live.repair().finally(() => live.lock.release());
    return stateOf(place, live.lock.note) === 'stored' ? 'stored' : 'unwritten';
  }

  private async lockFile(number: number): Promise<LiveFile | undefined> {
    const lock = await LockFile.lock(this.names.lock(number));
    if (!lock) return undefined;
    const { owner = this.names.name } = lock.note;
    if (number === 1 || owner === this.names.name) {
      return new LiveFile(number, lock, this.names, this.settings, this.context.header);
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

function stateOf({ turn, append }: Place, { turns = [] }: Note): PlaceState {
  const at = turns.findIndex(([id]) => id === turn);
  if (at !== -1 && turns[at]![1] >= append) return 'stored';
  return at === 0 ? 'open' : 'unwritten';
}
