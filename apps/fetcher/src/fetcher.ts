import { duration, MINUTE } from '@amba/common';
import type { Activity } from '@amba/health';
import {
  SourceError,
  type Document,
  type Read,
  type RuleKeeper,
  type Source,
  type Trouble,
} from '@amba/ports';
import { BUDGET_SPENT, budgetLeft, type Budget } from '@amba/spending';
import type { CommonPorts, Leadership, Loop } from '@amba/worker';
import type { IntakeQueue } from './intake-queue.ts';
import { FRESH_PACING, nextAttemptAt, withoutBackOff, type Pacing } from './pacing.ts';
import { hasLease, next, type FetcherEvent, type FetcherState, type Timing } from './state.ts';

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

/** A stream that was ours this recently is taken to be ours still. */
const TAKEOVER_MS = 5 * MINUTE;

export interface FetcherPorts extends CommonPorts {
  source: Source;
  rules: RuleKeeper;
  queue: IntakeQueue;
  leadership: Leadership;
  /** `request` stands for the token and fields that the back-off was earned with. */
  storedPacing: Document<Pacing & { request: string }>;
  readCoverage(): Promise<{ until?: number; ended: boolean }>;
  /** The time at the source, which coverage is measured in. */
  sourceTime(): number;
  /** Ends whatever stream the source counts for this account. */
  endStreams(): Promise<unknown>;
  /** Sends a heartbeat ahead of its time. */
  beat(): void;
}

export interface FetcherSettings extends Timing {
  budget: Budget;
  checkEvery: number;
  redisTimeout: number;
  request: string;
}

/** Holds the one connection to the source, while it has the lease and nothing stands in the way. */
export class Fetcher {
  private state: FetcherState = { phase: { state: 'starting' }, pacing: FRESH_PACING };
  /** Aborted, with the gap's cause as its reason, to end the current connection from our side. */
  private connection = new AbortController();

  constructor(
    private readonly ports: FetcherPorts,
    private readonly settings: FetcherSettings,
  ) {}

  get activity(): Activity {
    const { phase, pacing, lastByteAt, coveredUntil, listeningSince } = this.state;
    return {
      ...phase,
      state: phase.state === 'ready' ? 'starting' : phase.state,
      listeningSince,
      lastByteAt: lastByteAt ?? coveredUntil,
      failingSince: pacing.failingSince,
      holding: this.ports.queue.holding,
      rulesProblem: this.ports.rules.problem(phase.state === 'streaming'),
    };
  }

  /** Call every `checkEvery`, beside `collect`. */
  async keepLease(): Promise<void> {
    const { leadership, queue, storedPacing } = this.ports;
    if (!(await leadership.renew())) {
      this.connection.abort({ cause: 'another fetcher took over' });
      return this.apply({ type: 'lease-lost' });
    }
    if (this.state.phase.state !== 'streaming') await queue.recount();
    if (hasLease(this.state)) return;
    const saved = await storedPacing.read();
    // Someone who has mended the token or the fields should not sit out the old refusal's wait.
    const mended = saved?.trouble?.blocking && saved.request !== this.settings.request;
    const pacing = mended ? withoutBackOff(saved) : (saved ?? this.state.pacing);
    const { until: coveredUntil, ended } = await this.ports.readCoverage();
    const mayHaveOldStream = !ended && this.ports.sourceTime() - (coveredUntil ?? 0) < TAKEOVER_MS;
    queue.push({ cause: 'the fetcher crashed, was killed or lost its host', guessed: true });
    await this.apply({ type: 'lease-won', pacing, coveredUntil, mayHaveOldStream });
  }

  async collect(loop: Loop): Promise<void> {
    const { checkEvery } = this.settings;
    const stop = (): void => this.connection.abort({ cause: 'the fetcher was stopped' });
    loop.signal.addEventListener('abort', stop);
    while (!loop.signal.aborted) {
      this.connection = new AbortController();
      if (hasLease(this.state)) {
        loop.expect(MINUTE);
        await this.syncRules();
        const obstacle = this.pause() ?? this.ports.rules.obstacle;
        await this.apply({ type: 'checked', obstacle, leaseLapsed: this.ports.leadership.lapsed });
      }
      const { phase } = this.state;
      const retryAt = 'retryAt' in phase ? phase.retryAt : undefined;
      if (phase.state === 'connecting') await this.connect(loop);
      else if (retryAt === undefined) await loop.sleep(checkEvery / 8);
      else await loop.sleep(Math.min(checkEvery, retryAt - this.ports.now()));
    }
  }

  private async connect(loop: Loop): Promise<void> {
    const { source, queue, rules, leadership, log } = this.ports;
    const { signal } = this.connection;
    const stepMs = this.settings.silenceLimit + this.settings.redisTimeout;
    loop.expect(stepMs);
    try {
      await queue.fill(source.read(signal, this.state.coveredUntil), (read) => {
        loop.expect(stepMs);
        this.onRead(read);
      });
      if (signal.aborted) queue.push(signal.reason as { cause: string });
      await this.apply({ type: 'ended' });
    } catch (failure) {
      if (!(failure instanceof SourceError)) throw failure;
      queue.push({ cause: failure.message });
      if (failure.kind === 'no-rules') rules.checkAgain();
      await this.apply({ type: 'ended', failure, leaseLapsed: leadership.lapsed });
      if (failure.kind === 'connection-limit') await this.endOldStream(loop);
      const waitMs = nextAttemptAt(this.state.pacing, this.settings.timeScale) - this.ports.now();
      log.warn({ ...failure.trouble, retryIn: duration(waitMs) }, 'no connection to X');
    }
  }

  /** A fetcher that is cut off from Redis keeps its stream, though nothing that it hears is stored. */
  private async endOldStream(loop: Loop): Promise<void> {
    const { log, explain } = this.ports;
    if (!this.state.mayHaveOldStream || !hasLease(this.state)) return;
    loop.expect(MINUTE);
    try {
      await this.ports.endStreams();
      log.warn({}, "ended the previous fetcher's stream");
      await this.apply({ type: 'old-stream-ended' });
    } catch (error) {
      log.warn({ cause: explain(error) }, "cannot end the previous fetcher's stream");
    }
  }

  private onRead({ coverage }: Read): void {
    void this.apply({ type: 'read', coveredUntil: coverage?.until });
    void this.syncRules();
    const pause = this.pause();
    if (pause) this.connection.abort({ cause: pause.cause, forBudget: pause.kind === 'budget' });
  }

  private async syncRules(): Promise<void> {
    if (await this.ports.rules.sync()) await this.apply({ type: 'rules-added' });
  }

  private pause(): Trouble | undefined {
    const { received, overflowing } = this.ports.queue;
    if (budgetLeft(this.settings.budget, received) <= 0) return OVER_BUDGET;
    return overflowing ? QUEUE_FULL : undefined;
  }

  /** The state changes at once. The promise is for its copy in Redis. */
  private async apply(event: FetcherEvent): Promise<void> {
    const before = this.state;
    this.state = next(before, event, this.ports.now(), this.settings);
    if (this.state.phase.state !== before.phase.state) this.announce();
    if (this.state.pacing === before.pacing) return;
    const { request } = this.settings;
    // Without Redis no successor can get the lease, so the copy in memory is the only one in use.
    await this.ports.storedPacing.save({ ...this.state.pacing, request }).catch(() => undefined);
  }

  private announce(): void {
    const { log } = this.ports;
    const { state, trouble, retryAt } = this.activity;
    if (state === 'streaming') log.info({}, 'connected to X');
    else if (state === 'standby') log.info({}, 'another fetcher is active; standing by');
    // The source's own refusals are logged as they happen.
    else if (trouble && !retryAt && state !== 'connecting') log.warn(trouble, 'not collecting');
    if (state !== 'starting') this.ports.beat();
  }
}
