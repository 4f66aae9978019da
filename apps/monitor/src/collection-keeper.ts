import type { CollectionThread } from '@amba/collection';
import { DAY, MINUTE } from '@amba/common';
import type { CollectionSettings } from '@amba/config';
import type { Gap } from '@amba/gaps';
import { fullInMs, type Disk, type DiskSample, type Snapshot } from '@amba/health';
import type { RuleRecord } from '@amba/rules';
import type { Loop } from '@amba/worker';

export interface CollectionPorts {
  thread: Pick<CollectionThread, 'call' | 'close'>;
  /** Nothing until a parser has made the file, or if this host does not see it. */
  readDisk(): Promise<Pick<Disk, 'freeBytes' | 'totalBytes'> | undefined>;
  readSnapshot(): Promise<Snapshot>;
  readAllGaps(): Promise<Gap[]>;
  readRuleHistory(): Promise<RuleRecord[]>;
  now(): number;
}

/** All rules and gaps can be megabytes, so the rounds between save only the latest gaps. */
const ROUNDS_BETWEEN_FULL_SAVES = 4;

/**
 * Watches the collection's disk, copies the history from Redis and applies the retention. It needs
 * no lease: each chore can be done twice, and the leader may be on a host without the file.
 */
export class CollectionKeeper {
  disk?: Disk;
  private samples: DiskSample[] = [];
  private roundsToFullSave = 0;
  private hasExpired = false;
  private compactedAt = -Infinity;

  constructor(
    private readonly ports: CollectionPorts,
    private readonly settings: CollectionSettings & { everyMs: number; longestStepMs: number },
  ) {}

  /** Each chore has its own loop, so that a full disk or a missing Redis stops no other. */
  async run(newLoop: () => Loop): Promise<void> {
    const { everyMs, longestStepMs } = this.settings;
    const repeat = (failure: string, chore: (loop: Loop) => Promise<void>): Promise<void> => {
      const loop = newLoop();
      return loop.repeat(everyMs, failure, () => {
        loop.expect(longestStepMs);
        return chore(loop);
      });
    };
    await this.watchDisk().catch(() => undefined);
    await Promise.all([
      repeat("cannot read the collection's disk", () => this.watchDisk()),
      repeat('cannot save the history in the collection', () => this.saveHistory()),
      repeat("cannot apply the collection's retention", (loop) => this.expire(loop)),
    ]);
    // So that the collection tells the whole story while the pipeline is stopped.
    this.roundsToFullSave = 0;
    await this.watchDisk()
      .then(() => this.saveHistory())
      .catch(() => undefined);
    await this.ports.thread.close();
  }

  private async watchDisk(): Promise<void> {
    const space = await this.ports.readDisk();
    const at = performance.now();
    if (space && at - (this.samples.at(-1)?.at ?? -Infinity) >= MINUTE) {
      const recent = this.samples.filter((sample) => at - sample.at < DAY);
      this.samples = [...recent, { at, freeBytes: space.freeBytes }];
    }
    this.disk = space && { path: this.settings.path, ...space, fullInMs: fullInMs(this.samples) };
  }

  private async saveHistory(): Promise<void> {
    if (!this.disk) return;
    const { ports } = this;
    const { createdAt, coverage, recentGaps } = await ports.readSnapshot();
    const full = this.roundsToFullSave === 0;
    const [gaps, rules] = full
      ? await Promise.all([ports.readAllGaps(), ports.readRuleHistory()])
      : [recentGaps];
    const period = { source: 'x', redisCreatedAt: createdAt, coveredUntil: coverage.until };
    await ports.thread.call('saveHistory', { ...period, gaps, rules });
    if (!full) this.roundsToFullSave--;
    // At the first start, the fetcher has yet to look at the rules.
    else if (rules?.length) this.roundsToFullSave = ROUNDS_BETWEEN_FULL_SAVES;
  }

  private async expire(loop: Loop): Promise<void> {
    const { retention, longestStepMs } = this.settings;
    if (retention === undefined || !this.disk) return;
    const { thread } = this.ports;
    /** Gives the parsers their turn at the write lock, and false once the monitor stops. */
    const pause = async (): Promise<boolean> => {
      await loop.sleep(20);
      loop.expect(longestStepMs);
      return !loop.signal.aborted;
    };
    const before = this.ports.now() - retention;
    while ((await thread.call('expireLines', before)) > 0 && (await pause()))
      this.hasExpired = true;

    // Only this frees the search index's space. It rewrites all of the index, so it is rare.
    const due = performance.now() - this.compactedAt > Math.min(retention / 4, DAY);
    if (!this.hasExpired || !due) return;
    let done = await thread.call('compactSearch', true);
    while (!done && (await pause())) done = await thread.call('compactSearch', false);
    [this.hasExpired, this.compactedAt] = [false, performance.now()];
  }
}
