import { MINUTE } from '@amba/common';
import { contentsOf, dataLoss, rewind, whatHappened } from '@amba/health';
import type { Observation, Problem, RedisContents } from '@amba/health';
import type { Store } from '@amba/redis';
import { billedBetween, countsAfter } from '@amba/spending';
import type { CommonPorts, Loop } from '@amba/worker';

/** What the monitor remembers of Redis, outside it. */
export interface Memory {
  contents?: RedisContents;
  /** Set after a loss, until the budget has been corrected from X's usage. */
  correctFrom?: RedisContents['countsAtUsage'];
}

export interface LossCheckPorts extends CommonPorts {
  store: Pick<Store, 'addLossGap' | 'countLook' | 'raiseReceived'>;
  /** Keeps the memory for a monitor that starts after this one's supervisor has gone. */
  save(memory: Memory): void;
  /** The time at the source, which gaps are measured in. */
  sourceTime(): number;
}

/** Notices a Redis that came back empty or went back in time, and mends what can be mended. */
export class LossCheck {
  private savedAt = -Infinity;
  private seenLooks = Infinity;

  constructor(
    private readonly ports: LossCheckPorts,
    readonly memory: Memory,
  ) {}

  /** Call at every look. Only the leader acts. */
  async check(observation: Observation, leading: boolean): Promise<Problem[]> {
    const { ports, memory } = this;
    const before = memory.contents;
    // A spare keeps what it knows of a loss until it leads, or sees that a leader is at work.
    const leaderWorks = observation.snapshot.looks > this.seenLooks;
    this.seenLooks = observation.snapshot.looks;
    if (!leading && !leaderWorks && before && whatHappened(before, observation.snapshot)) return [];
    const problems = leading && before ? await this.mend(before, observation) : [];
    // Before the memory changes, so that a loss is noticed again if this write fails.
    if (leading) await ports.store.countLook();
    const contents = (memory.contents = contentsOf(observation, ports.sourceTime(), before));
    const counted = contents.counts.received.thisMonth !== before?.counts.received.thisMonth;
    if (counted || problems.length > 0 || performance.now() - this.savedAt > MINUTE) {
      this.savedAt = performance.now();
      ports.save(memory);
    }
    return problems;
  }

  /** Adds what X has billed since its last usage that we know of. */
  async keepCorrecting(
    loop: Loop,
    usage: () => Promise<{ used: number }>,
    checkEveryMs: number,
  ): Promise<void> {
    const { ports, memory } = this;
    await loop.repeat(checkEveryMs, "cannot correct the budget from X's usage yet", async () => {
      const { correctFrom } = memory;
      if (!correctFrom) return;
      loop.expect(MINUTE);
      const { used } = await usage().catch(async (error: unknown) => {
        await loop.sleep(30 * checkEveryMs);
        throw error;
      });
      const counts = countsAfter(correctFrom, billedBetween(correctFrom.used, used), ports.now());
      await ports.store.raiseReceived(counts);
      memory.correctFrom = undefined;
      ports.save(memory);
      ports.log.info(counts, "corrected the budget from X's usage");
    });
  }

  private async mend(before: RedisContents, { snapshot }: Observation): Promise<Problem[]> {
    const { ports, memory } = this;
    const loss = whatHappened(before, snapshot);
    if (!loss) return [];
    memory.correctFrom ??= before.countsAtUsage;
    await ports.store.raiseReceived(countsAfter(before.counts, 0, snapshot.at));
    // After a rewind the coverage is old, so the fetcher's next write records the gap.
    if (loss === 'rewound') return [rewind(before)];
    await ports.store.addLossGap({
      startAt: before.safeUntil,
      endAt: ports.sourceTime(),
      cause: 'Redis lost its data',
    });
    return [dataLoss(before)];
  }
}
