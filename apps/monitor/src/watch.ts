import { CHANNEL_DEADLINE_MS, channelsOf, ping } from '@amba/alerts';
import { MINUTE } from '@amba/common';
import { judgeWorkers, observe, redisDown, statusOf, type Status } from '@amba/health';
import type { Problem, Verdict } from '@amba/health';
import {
  addGap,
  addSample,
  forgetWorkers,
  orderRestart,
  readSamples,
  RedisError,
  type Activity,
  type Sample,
  type Snapshot,
} from '@amba/redis';
import { Leadership, type Worker } from '@amba/worker';
import { Alerting, type AlertState } from './alerting.ts';
import { dataLoss, stakeIn, type Stake } from './data-loss.ts';
import type { View } from './view.ts';

/** What the supervisor keeps for the next monitor, in case Redis cannot. */
interface Memo {
  alerts?: AlertState;
  stake?: Stake;
}

/** A monitor that stood by cannot see whether the leader went down with Redis. It speaks up late. */
const STANDBY_PATIENCE_MS = 15 * MINUTE;

/** Looks at the pipeline again and again. If it has the lease, it acts on what it sees. */
export class Watch {
  private readonly leadership: Leadership;
  private readonly alerting: Alerting;
  private stake: Stake | undefined;
  private latest: Pick<View, 'at' | 'healthy' | 'problems' | 'status'>;
  /** The start of the unbroken run of looks that leads up to now. */
  private watchingSince = 0;
  private seenAt = 0;
  private sampledAt = 0;
  private stoodBy = false;

  constructor(private readonly worker: Worker) {
    const memo = (worker.memo ?? {}) as Memo;
    this.leadership = new Leadership(worker, 'monitor');
    this.alerting = new Alerting(worker, memo.alerts);
    this.stake = memo.stake;
    this.latest = { at: 0, healthy: false, problems: [] };
  }

  get activity(): Activity {
    return { state: this.stoodBy ? 'standby' : 'watching', alertsProblem: this.alerting.problem };
  }

  get leading(): boolean {
    return this.leadership.held && this.latest.status !== undefined;
  }

  private get mayAlert(): boolean {
    return !this.stoodBy || this.worker.redis.now() - this.seenAt > STANDBY_PATIENCE_MS;
  }

  async view(): Promise<View> {
    const { open, closed } = this.alerting.state.incidents;
    const samples: Sample[] = this.latest.status
      ? await readSamples(this.worker.redis).catch(() => [])
      : [];
    return { ...this.latest, incidents: [...open.toReversed(), ...closed], samples };
  }

  async run(): Promise<void> {
    const { alerts } = this.worker.config;
    const channels = channelsOf(alerts);
    if (channels.length === 0) {
      this.worker.log.warn('alerts go to this log only: set SMTP_URL or ALERT_WEBHOOK_URL');
    }
    await Promise.all([
      this.keepLooking(),
      ...channels.map((channel) => this.alerting.keepSending(channel, () => this.mayAlert)),
      alerts.pingUrl && this.keepPinging(alerts.pingUrl),
    ]);
    if (this.leading) await this.alerting.save().catch(() => undefined);
    this.leaveMemo();
    await this.leadership.release();
  }

  private async keepLooking(): Promise<void> {
    const { config, redis, signal } = this.worker;
    const loop = this.worker.loop();
    while (!signal.aborted) {
      loop.expect(config.redis.timeout);
      try {
        await this.look();
      } catch (error) {
        if (!(error instanceof RedisError)) throw error;
        const problems = [redisDown(this.worker.explain(error), config.monitor)];
        this.latest = { at: redis.now(), healthy: false, problems };
        if (this.mayAlert) this.alerting.consider({ now: redis.now(), problems, blind: true });
      }
      this.leaveMemo();
      await loop.sleep(config.monitor.checkEvery);
    }
  }

  private async look(): Promise<void> {
    const { config, redis } = this.worker;
    const wasLeading = this.leading;
    const [leading, observation] = await Promise.all([this.leadership.renew(), observe(redis)]);
    const { snapshot } = observation;
    const unbroken =
      this.latest.status && snapshot.at - this.seenAt < config.monitor.stallAfter / 2;
    if (!unbroken) this.watchingSince = snapshot.at;
    // After a break, such as a freeze of this process, another monitor may have had the lease.
    if (!(leading && wasLeading && unbroken)) await this.alerting.load();
    this.stoodBy = !leading;
    this.seenAt = snapshot.at;

    const verdicts = judgeWorkers(snapshot, config.monitor, this.watchingSince);
    const status = statusOf(observation, verdicts, config);
    this.latest = { at: status.at, healthy: status.healthy, problems: status.problems, status };
    if (leading) {
      await this.act(snapshot, verdicts);
      const problems = [...status.problems, ...(await this.noticeLoss(snapshot))];
      this.alerting.consider({ ...status, now: status.at, problems });
    }
    this.stake = stakeIn(snapshot);
    if (leading) await Promise.all([this.alerting.save(), this.sample(status)]);
  }

  private async act({ corrupt }: Snapshot, verdicts: Verdict[]): Promise<void> {
    const { redis, log } = this.worker;
    for (const { slot, order } of verdicts) {
      if (!order) continue;
      await orderRestart(redis, slot.id, order);
      log.debug({ worker: slot.id, reason: order.reason }, 'ordered a restart');
    }
    const gone = verdicts.filter(({ forget }) => forget).map(({ slot }) => slot.id);
    await forgetWorkers(redis, [...gone, ...corrupt]);
  }

  private async noticeLoss({ at, createdAt }: Snapshot): Promise<Problem[]> {
    const { stake } = this;
    if (!stake || stake.createdAt === createdAt) return [];
    const gap = { startAt: stake.safeUntil, endAt: at, cause: 'Redis lost its data' };
    await addGap(this.worker.redis, gap);
    return [dataLoss(stake)];
  }

  private async sample({ at, delivered, backlog }: Status): Promise<void> {
    if (at - this.sampledAt < 2.5 * this.worker.config.monitor.checkEvery) return;
    this.sampledAt = at;
    await addSample(this.worker.redis, { at, delivered, backlog });
  }

  private async keepPinging(url: string): Promise<void> {
    const { checkEvery } = this.worker.config.monitor;
    const loop = this.worker.loop();
    let pingAt = 0;
    await loop.repeat(checkEvery, 'cannot ping ALERT_PING_URL', async () => {
      // With its alerts stuck, a missing ping is the only way left to reach a person.
      const well = this.leading && this.latest.healthy && !this.alerting.problem;
      if (!well || performance.now() < pingAt) return;
      pingAt = performance.now() + 30 * checkEvery;
      loop.expect(CHANNEL_DEADLINE_MS);
      await ping(url);
    });
  }

  /** Also tells the supervisor that this monitor's loop is still turning. */
  private leaveMemo(): void {
    const memo: Memo = { alerts: this.alerting.state, stake: this.stake };
    this.worker.tellSupervisor({ memo });
  }
}
