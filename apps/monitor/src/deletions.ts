import { access } from 'node:fs/promises';
import { checkStore, CollectionThread } from '@amba/collection';
import { describeError, MINUTE, plural } from '@amba/common';
import { keptCollection, xSettings, type Config } from '@amba/config';
import { runCheck, type Check } from '@amba/deletions';
import { lockFile } from '@amba/files';
import type { DeletionProblems } from '@amba/health';
import { OUTPUT_KINDS, outputContext } from '@amba/outputs';
import type { Log, Output } from '@amba/ports';
import type { Loop } from '@amba/worker';
import { TRANSFER_DEADLINE_MS, XApi, XCompliance } from '@amba/x';

/** X blocks new jobs for this long after one that got no upload. */
const RETRY_CHECK_MS = 15 * MINUTE;
/** Three failed checks in a row. */
const LASTING_MS = 2 * RETRY_CHECK_MS;

/**
 * Checks the collection for deleted tweets, and publishes the deletions. It needs no lease, since
 * the leader may be on a host without the file: a lock beside the file lets one check run at a time.
 */
export class DeletionKeeper {
  readonly problems: DeletionProblems = {};
  private readonly thread: CollectionThread;

  private constructor(
    private readonly path: string,
    private readonly config: Config,
    private readonly log: Log,
  ) {
    this.thread = new CollectionThread({ path, timeoutMs: 4 * config.kafka.timeoutMs });
  }

  /** Nothing if the pipeline keeps no collection. */
  static of(config: Config, log: Log): DeletionKeeper | undefined {
    const path = keptCollection(config)?.path;
    return path === undefined ? undefined : new DeletionKeeper(path, config, log);
  }

  async run(newLoop: () => Loop): Promise<void> {
    const { deletions, x } = this.config;
    await Promise.all([
      deletions.check && x.token && this.keepChecking(newLoop()),
      deletions.topic && this.keepPublishing(newLoop(), deletions.topic),
    ]);
    await this.thread.close();
  }

  private keepChecking(loop: Loop): Promise<void> {
    const { config, path } = this;
    const x = new XCompliance(new XApi(xSettings(config), loop.signal));
    const pause = async (durationMs: number): Promise<void> => {
      await loop.sleep(durationMs);
      loop.signal.throwIfAborted();
      loop.expect(TRANSFER_DEADLINE_MS + 8 * config.kafka.timeoutMs);
    };
    const store = checkStore(path, this.thread, pause);
    const isDue = (last?: Check): boolean =>
      last?.finishedAt === undefined ||
      Math.abs(Date.now() - last.startedAt) >= config.deletions.checkEvery;

    const retryMs = RETRY_CHECK_MS * config.x.timeScale;
    return this.repeat(loop, 'check', 'cannot check for deleted tweets', retryMs, async () => {
      await pause(0);
      const last = await store.readCheck();
      if (!isDue(last)) return ignored(last!);
      const lock = await lockFile(`${path}.deletions-lock`);
      if (!lock) return undefined;
      try {
        const ports = { x, store, now: Date.now, pause };
        const done = await runCheck(ports, { ...config.x, imported: false });
        const { asked, reported, removed, changed, skipped } = done;
        const counts = { asked, reported, removed, changed, skipped };
        if (asked + skipped > 0) this.log.info(counts, 'checked for deleted tweets');
        return ignored(done);
      } finally {
        await lock.release();
      }
    });
  }

  private async keepPublishing(loop: Loop, topic: string): Promise<void> {
    const { config, thread } = this;
    const context = outputContext(config);
    const { kafka } = OUTPUT_KINDS;
    const output: Output = await kafka.open(kafka.settings.parse({ topic }), context);
    loop.signal.addEventListener('abort', () => void output.close());
    await this.repeat(loop, 'topic', 'cannot publish deletions', 0, async () => {
      const expect = (): void => loop.expect(20 * context.timeoutMs);
      expect();
      const { name } = await output.maintain();
      for (; !loop.signal.aborted; expect()) {
        const waiting = await thread.call('unpublishedDeletions', name);
        if (waiting.length === 0) break;
        const records = waiting.map((it) => ({ key: it.id, value: JSON.stringify(it) }));
        const intent = { place: (await output.plan()).place, keys: records.map(({ key }) => key) };
        const written = await output.write(intent, records);
        const stored = new Set(written === 'held' ? [] : written.stored);
        if (stored.size === 0) throw new Error(`Kafka stored none of them in ${topic}`);
        // Last, so that a crash repeats a deletion instead of losing it.
        const published = waiting.filter(({ id }) => stored.has(id));
        await thread.call('markPublished', published, name);
      }
      return undefined;
    });
  }

  /** Runs a chore while the file is there. Its problem is what it returns, or a failure that lasts. */
  private repeat(
    loop: Loop,
    name: keyof DeletionProblems,
    failure: string,
    retryMs: number,
    chore: () => Promise<string | undefined>,
  ): Promise<void> {
    const { monitor, x } = this.config;
    let failing: { since: number; retryAt: number } | undefined;
    return loop.repeat(2 * monitor.checkEvery, failure, async () => {
      if (failing && performance.now() < failing.retryAt) return;
      if (
        !(await access(this.path).then(
          () => true,
          () => false,
        ))
      )
        return;
      try {
        this.problems[name] = await chore();
        failing = undefined;
      } catch (error) {
        const now = performance.now();
        failing = { since: failing?.since ?? now, retryAt: now + retryMs };
        const isLasting = now - failing.since >= LASTING_MS * x.timeScale;
        if (isLasting) this.problems[name] = describeError(error);
        throw error;
      }
    });
  }
}

const ignored = ({ unknown }: Check): string | undefined =>
  unknown > 0 ? `X gave ${plural(unknown, 'answer')} with a reason that is not known` : undefined;
