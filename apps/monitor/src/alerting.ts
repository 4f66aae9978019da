import { CHANNEL_DEADLINE_MS, channelsOf, send, type Channel } from '@amba/alerts';
import { DAY, MINUTE } from '@amba/common';
import {
  advance,
  compose,
  NO_INCIDENTS,
  type Alert,
  type Incidents,
  type Look,
} from '@amba/health';
import { document } from '@amba/redis';
import { recurring, type Worker } from '@amba/worker';

export interface AlertState {
  /** Of two copies, the later one is right. */
  changedAt: number;
  incidents: Incidents;
  unsent: { channel: Channel; alert: Alert }[];
}

const stored = document<AlertState>('alerts');
const MOST_UNSENT = 40;
const GIVE_UP_AFTER_MS = 3 * DAY;

/** Keeps the incidents, and gets each alert out by every channel, retrying for days. */
export class Alerting {
  private savedAt = 0;
  private readonly failures = new Map<Channel, string>();

  constructor(
    private readonly worker: Worker,
    public state: AlertState = { changedAt: 0, incidents: NO_INCIDENTS, unsent: [] },
  ) {}

  /** Why an alert has waited long for its channel, if one has. */
  get problem(): string | undefined {
    const overdueAt = this.worker.redis.now() - this.worker.config.monitor.disconnectedAfter;
    const stuck = this.state.unsent.find(
      ({ channel, alert }) => alert.at < overdueAt && this.failures.has(channel),
    );
    return stuck && `${stuck.channel}: ${this.failures.get(stuck.channel)}`;
  }

  consider(look: Look): void {
    const { config, log } = this.worker;
    const { incidents, news } = advance(this.state.incidents, look, config.monitor);
    const unsent = this.state.unsent.filter(({ alert }) => look.now - alert.at < GIVE_UP_AFTER_MS);
    const same = JSON.stringify(incidents) === JSON.stringify(this.state.incidents);
    if (!news && same && unsent.length === this.state.unsent.length) return;
    if (news) {
      const alert = compose(news, look.now);
      log[alert.kind === 'recovered' ? 'info' : 'warn']({ text: alert.text }, alert.subject);
      unsent.push(...channelsOf(config.alerts).map((channel) => ({ channel, alert })));
    }
    this.change({ incidents, unsent: unsent.slice(-MOST_UNSENT) });
  }

  /** Takes over what another monitor has stored, unless what we hold is newer. */
  async load(): Promise<void> {
    const saved = await stored.read(this.worker.redis);
    if (saved && saved.changedAt > this.state.changedAt) this.state = saved;
    this.savedAt = saved?.changedAt ?? 0;
  }

  async save(): Promise<void> {
    const { state } = this;
    if (state.changedAt === this.savedAt) return;
    await stored.save(this.worker.redis, state);
    this.savedAt = state.changedAt;
  }

  /** Each channel has its own loop, so that one that is down holds up nothing else. */
  async keepSending(channel: Channel, allowed: () => boolean): Promise<void> {
    const { config, log, signal } = this.worker;
    const loop = this.worker.loop();
    const warn = recurring(log.child({ channel }), 'cannot send an alert; trying again');
    const soonMs = config.monitor.checkEvery / 2;
    for (let waitMs = soonMs; !signal.aborted; await loop.sleep(waitMs)) {
      let failure: string | undefined;
      // Each is tried, since a server may refuse one alert for good and take the next.
      for (const next of this.state.unsent.filter((item) => item.channel === channel)) {
        if (signal.aborted || !allowed()) break;
        try {
          loop.expect(6 * CHANNEL_DEADLINE_MS);
          await send(config.alerts, channel, next.alert);
          this.change({ unsent: this.state.unsent.filter((item) => item !== next) });
        } catch (error) {
          failure = this.worker.explain(error);
          this.failures.set(channel, failure);
          warn(failure);
        }
      }
      waitMs = failure ? Math.min(2 * waitMs, MINUTE) : soonMs;
    }
  }

  private change(change: Partial<AlertState>): void {
    const changedAt = Math.max(this.worker.redis.now(), this.state.changedAt + 1);
    this.state = { ...this.state, ...change, changedAt };
  }
}
