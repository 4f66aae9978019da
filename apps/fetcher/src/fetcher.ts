import { duration } from '@amba/common';
import {
  countCutLine,
  readCoveredUntil,
  readReceived,
  type Activity,
  type Trouble,
} from '@amba/redis';
import { BUDGET_SPENT, budgetLeft } from '@amba/spending';
import { Leadership, type Loop, type Worker } from '@amba/worker';
import { openStream, REQUEST_DEADLINE_MS, STABLE_AFTER_MS, XError, type OpenStream } from '@amba/x';
import { CoverageTracker, type Backfill } from './coverage.ts';
import { IntakeQueue } from './intake-queue.ts';
import { handInLeftovers, saveLeftovers } from './leftovers.ts';
import { listen, type Listener } from './listen.ts';
import { Pacer } from './pacer.ts';
import { RuleKeeper } from './rule-keeper.ts';

const OVER_BUDGET: Trouble = {
  kind: 'budget',
  blocking: true,
  cause: BUDGET_SPENT,
  remedy:
    'Collection resumes by itself with the next UTC day or month. To resume now, raise "budget" ' +
    'in amba-twitter.yaml and run "amba-twitter restart --all".',
};

const QUEUE_FULL: Trouble = {
  kind: 'queue-full',
  blocking: false,
  cause: "Redis took no lines and the fetcher's queue filled up",
  remedy: 'Bring Redis back, or give it more memory. Collection then resumes by itself.',
};

/** Holds the one connection to X for as long as it has the lease and nothing stands in the way. */
export class Fetcher {
  private readonly queue: IntakeQueue;
  private readonly pacer: Pacer;
  private readonly rules: RuleKeeper;
  private readonly heard: CoverageTracker;
  private readonly leadership: Leadership;
  private readonly loop: Loop;
  private activity: Activity = { state: 'starting' };
  private leading = false;
  /** Aborted, with the cause as its reason, to end the current connection from our side. */
  private connection = new AbortController();

  constructor(private readonly worker: Worker) {
    this.queue = new IntakeQueue(worker);
    this.pacer = new Pacer(worker);
    this.rules = new RuleKeeper(worker);
    this.leadership = new Leadership(worker, 'fetcher');
    this.loop = worker.loop();
    this.heard = new CoverageTracker(worker.config.x);
    worker.activity = () => ({
      ...this.activity,
      lastByteAt: this.heard.lastByteAt ?? this.heard.coveredUntil,
      holding: this.queue.holding,
      failingSince: this.pacer.failingSince,
      rulesProblem: this.rules.problem(this.activity.state === 'streaming'),
    });
    worker.signal.addEventListener('abort', () => this.connection.abort('the fetcher was stopped'));
  }

  async run(): Promise<void> {
    const { worker } = this;
    const { checkEvery } = worker.config.monitor;
    const tidying = worker.loop();
    process.on('exit', () => saveLeftovers(worker, this.queue.heldLines));
    await Promise.all([
      worker.loop().repeat(checkEvery, 'cannot renew the lease', () => this.keepLease()),
      tidying.repeat(5 * checkEvery, 'cannot hand in leftovers yet', async () => {
        if (this.leading) await handInLeftovers(worker, tidying);
      }),
      this.collect().finally(() => this.queue.close()),
      this.queue.run(),
    ]);
    await this.leadership.release();
  }

  private async keepLease(): Promise<void> {
    const { redis } = this.worker;
    if (!(await this.leadership.renew())) {
      this.leading = false;
      this.connection.abort('another fetcher took over');
      this.become({ state: 'standby' });
      return;
    }
    if (this.activity.state !== 'streaming') this.queue.counted = await readReceived(redis);
    if (this.leading) return;
    await this.pacer.load();
    this.heard.coveredUntil = await readCoveredUntil(redis);
    // Stands only if the fetcher before this one left no cause of its own.
    this.queue.push({ cause: 'the fetcher crashed, was killed or lost its host', certain: false });
    this.leading = true;
  }

  private async collect(): Promise<void> {
    const { signal, config } = this.worker;
    const lookEveryMs = config.monitor.checkEvery / 8;
    while (!signal.aborted) {
      if (!this.leading) {
        await this.loop.sleep(lookEveryMs);
        continue;
      }
      if (this.rules.due) {
        this.loop.expect(4 * REQUEST_DEADLINE_MS);
        const gained = await this.rules.apply();
        if (gained && this.pacer.trouble?.kind === 'no-rules') await this.pacer.reset();
        continue;
      }
      const obstacle = this.obstacle();
      if (obstacle) {
        this.become(obstacle);
        const waitMs = (obstacle.retryAt ?? Infinity) - this.worker.redis.now();
        await this.loop.sleep(Math.min(lookEveryMs, waitMs));
      } else await this.connect();
    }
  }

  private obstacle(): Activity | undefined {
    const pause = this.reasonToPause();
    // A gap that the budget made is not bought back by backfill.
    if (pause === OVER_BUDGET) this.heard.coveredUntil = undefined;
    if (pause) return { state: 'paused', trouble: pause };
    if (this.rules.none) return { state: 'blocked', trouble: new XError('no-rules').trouble };
    const { trouble, nextAttemptAt: retryAt } = this.pacer;
    if (retryAt <= this.worker.redis.now()) return undefined;
    return { state: trouble?.blocking ? 'blocked' : 'backing-off', trouble, retryAt };
  }

  private reasonToPause(): Trouble | undefined {
    const { counted, heldTweets, overflowing } = this.queue;
    if (budgetLeft(this.worker.config.budget, counted) <= heldTweets) return OVER_BUDGET;
    return overflowing ? QUEUE_FULL : undefined;
  }

  private async connect(): Promise<void> {
    const { config, log } = this.worker;
    const { signal } = (this.connection = new AbortController());
    // The trouble stays on show, so that a probe does not look like a recovery.
    this.become({ state: 'connecting', trouble: this.pacer.trouble });
    this.loop.expect(config.x.silenceLimit + config.redis.timeout);
    await this.pacer.attempting();
    const backfill = this.heard.backfill(this.worker.redis.now());
    let failure: XError | undefined;
    try {
      failure = await this.stream(await openStream(config, backfill.minutes, signal), backfill);
    } catch (error) {
      if (!(error instanceof XError)) throw error;
      if (!signal.aborted) failure = error;
    }
    if (!failure) return this.queue.push({ cause: String(signal.reason), certain: true });
    if (backfill.minutes > 0 && ['invalid-request', 'forbidden'].includes(failure.kind)) {
      log.warn({ cause: failure.message }, 'X refuses backfill; gaps are left to search');
      this.heard.mayBackfill = false;
      return;
    }
    this.queue.push({ cause: failure.message, certain: true });
    if (failure.kind === 'no-rules') this.rules.doubt();
    await this.pacer.failed(failure);
    const waitMs = this.pacer.nextAttemptAt - this.worker.redis.now();
    log.warn({ ...failure.trouble, retryIn: duration(waitMs) }, 'no connection to X');
  }

  private async stream(stream: OpenStream, backfill: Backfill): Promise<XError | undefined> {
    const { x } = this.worker.config;
    this.heard.connected(this.worker.redis.now(), backfill);
    this.become({ state: 'streaming', listeningSince: this.heard.listeningSince });
    void this.pacer.connected();

    const listener = this.listener(stream);
    const resume = (): void => void stream.body.resume();
    const stable = setTimeout(() => void this.pacer.reset(), STABLE_AFTER_MS * x.timeScale);
    this.queue.on('room', resume);
    listener.onRead([], 0);
    try {
      return await listen(stream, x.silenceLimit, listener, this.connection.signal);
    } finally {
      clearTimeout(stable);
      this.queue.off('room', resume);
    }
  }

  private listener({ body }: OpenStream): Listener {
    const { config, redis, log } = this.worker;
    return {
      onRead: (lines, tweets) => {
        const at = redis.now();
        this.queue.push({ lines, tweets, at, coverage: this.heard.read(at) });
        this.loop.expect(config.x.silenceLimit + config.redis.timeout);
        const cause = this.heard.stoodStill
          ? 'the fetcher stood still'
          : this.reasonToPause()?.cause;
        if (cause) this.connection.abort(cause);
        else if (this.queue.crowded) body.pause();
        if (this.rules.due) void this.rules.apply();
      },
      onCutLine: () => {
        log.warn('the connection ended in the middle of a line');
        countCutLine(redis).catch(() => undefined);
      },
    };
  }

  private become(activity: Activity): void {
    const changed = activity.state !== this.activity.state;
    this.activity = activity;
    if (!changed) return;
    const { state, trouble } = activity;
    // X's own refusals are logged as they happen.
    if (trouble && activity.retryAt === undefined && state !== 'connecting') {
      this.worker.log.warn(trouble, 'not collecting');
    } else if (state === 'streaming') this.worker.log.info('connected to X');
    else if (state === 'standby') this.worker.log.info('another fetcher is active; standing by');
    void this.worker.beat();
  }
}
