import { MINUTE } from '@amba/common';
import type { Config } from '@amba/config';
import { judgeWorkers, redisDown, redisPause, statusOf } from '@amba/health';
import type { Activity, Snapshot, Status, Verdict } from '@amba/health';
import { RedisError, type Store } from '@amba/redis';
import type { CommonPorts, Leadership, Loop } from '@amba/worker';
import type { Alerting, AlertState } from './alerting.ts';
import type { LossCheck, Memory } from './loss-check.ts';
import type { View } from './view.ts';

/** What the supervisor keeps for the next monitor, in case Redis cannot. */
export interface Memo {
  alerts?: AlertState;
  memory?: Memory;
}

export interface WatchPorts extends CommonPorts {
  store: Pick<Store, 'observe' | 'orderRestart' | 'forgetWorkers' | 'addSample'>;
  leadership: Leadership;
  alerting: Alerting;
  lossCheck: Pick<LossCheck, 'check' | 'memory'>;
  /** Also tells the supervisor that this monitor's loop is still turning. */
  leaveMemo(memo: Memo): void;
}

/** A monitor that stood by cannot see whether the leader went down with Redis. It speaks up late. */
const STANDBY_PATIENCE_MS = 15 * MINUTE;

/** Looks at the pipeline again and again. If it has the lease, it acts on what it sees. */
export class Watch {
  latest: Omit<View, 'incidents' | 'samples'> = { at: 0, healthy: false, problems: [] };
  /** The start of the unbroken run of looks that leads up to now. */
  private watchingSince = 0;
  private seenAt = 0;
  private sampledAt = 0;
  private stoodBy = false;

  constructor(
    private readonly ports: WatchPorts,
    private readonly settings: Pick<Config, 'monitor' | 'budget' | 'redis'>,
  ) {}

  get activity(): Activity {
    const alertsProblem = this.ports.alerting.problem;
    return { state: this.stoodBy ? 'standby' : 'watching', alertsProblem };
  }

  get leading(): boolean {
    return this.ports.leadership.held && this.latest.status !== undefined;
  }

  /** With its alerts stuck, a missing ping is the only way left to reach a person. */
  get well(): boolean {
    return this.leading && this.latest.healthy && !this.ports.alerting.problem;
  }

  get mayAlert(): boolean {
    return !this.stoodBy || this.ports.now() - this.seenAt > STANDBY_PATIENCE_MS;
  }

  async keepLooking(loop: Loop): Promise<void> {
    const { ports, settings } = this;
    while (!loop.signal.aborted) {
      loop.expect(settings.redis.timeout);
      try {
        await this.look();
      } catch (error) {
        if (!(error instanceof RedisError)) throw error;
        const problems = [redisDown(ports.explain(error), settings.monitor)];
        this.latest = { at: ports.now(), healthy: false, problems };
        if (this.mayAlert) ports.alerting.consider({ now: ports.now(), problems, blind: true });
      }
      this.leaveMemo();
      await loop.sleep(settings.monitor.checkEvery);
    }
  }

  /** Call once the alerts have stopped going out, so that none is sent twice. */
  async stop(): Promise<void> {
    if (this.leading) await this.ports.alerting.save().catch(() => undefined);
    this.leaveMemo();
    await this.ports.leadership.lease.release();
  }

  private async look(): Promise<void> {
    const { store, leadership, alerting, lossCheck } = this.ports;
    const policy = this.settings.monitor;
    const wasLeading = this.leading;
    const [leading, observation] = await Promise.all([leadership.renew(), store.observe()]);
    const { snapshot } = observation;
    // A step of the clock, either way, is a break too.
    const sinceMs = snapshot.at - this.seenAt;
    const unbroken = this.latest.status && sinceMs >= 0 && sinceMs < policy.stallAfter / 2;
    if (!unbroken) this.watchingSince = snapshot.at;
    // After a break, such as a freeze of this process, another monitor may have had the lease.
    if (!(leading && wasLeading && unbroken)) await alerting.load();
    if (leading) this.listPause(snapshot.at);
    this.stoodBy = !leading;
    this.seenAt = snapshot.at;

    const verdicts = judgeWorkers(snapshot, policy, this.watchingSince);
    const status = statusOf(observation, verdicts, this.settings);
    this.latest = { at: status.at, healthy: status.healthy, problems: status.problems, status };
    const losses = await lossCheck.check(observation, leading);
    if (!leading) return;
    alerting.consider({ ...status, now: status.at, problems: [...status.problems, ...losses] });
    await Promise.all([this.act(snapshot, verdicts), alerting.save(), this.sample(status)]);
  }

  private async act({ corrupt }: Snapshot, verdicts: Verdict[]): Promise<void> {
    const { store, log } = this.ports;
    for (const { record, order } of verdicts) {
      if (!order) continue;
      await store.orderRestart(record.id, order);
      log.debug({ id: record.id, reason: order.reason }, 'ordered a restart');
    }
    const gone = verdicts.filter(({ forget }) => forget).map(({ record }) => record.id);
    await store.forgetWorkers([...gone, ...corrupt]);
  }

  /** Lists an outage that lasted as long as a worker may be silent, and yet raised no alarm. */
  private listPause(at: number): void {
    const { alerting } = this.ports;
    const [down] = this.latest.status ? [] : this.latest.problems;
    const lengthMs = at - this.seenAt;
    if (!down || !this.seenAt || lengthMs < this.settings.monitor.stallAfter) return;
    if (alerting.state.incidents.open.some(({ key }) => key === down.key)) return;
    alerting.list({ ...redisPause(down, lengthMs), openedAt: this.seenAt, closedAt: at });
  }

  private async sample({ at, received, delivered, backlog }: Status): Promise<void> {
    if (Math.abs(at - this.sampledAt) < 2.5 * this.settings.monitor.checkEvery) return;
    this.sampledAt = at;
    await this.ports.store.addSample({ at, received: received.thisMonth, delivered, backlog });
  }

  private leaveMemo(): void {
    this.ports.leaveMemo({
      alerts: this.ports.alerting.state,
      memory: this.ports.lossCheck.memory,
    });
  }
}
