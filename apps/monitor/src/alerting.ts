import { CHANNEL_DEADLINE_MS, type Channel } from '@amba/alerts';
import { DAY, MINUTE } from '@amba/common';
import {
  advance,
  compose,
  NO_INCIDENTS,
  type Alert,
  type Incident,
  type Incidents,
  type Look,
  type Policy,
} from '@amba/health';
import type { Document } from '@amba/ports';
import { recurring, type CommonPorts, type Loop } from '@amba/worker';

export interface AlertState {
  /** Redis and the supervisor each keep a copy. The one that changed last is used. */
  changedAt: number;
  incidents: Incidents;
  unsent: { channel: Channel; alert: Alert }[];
}

export interface AlertingPorts extends CommonPorts {
  channels: Channel[];
  send(channel: Channel, alert: Alert): Promise<void>;
  stored: Document<AlertState>;
}

/** For each channel, so that one that is down cannot push out the alerts of another. */
const MOST_UNSENT = 40;
const GIVE_UP_AFTER_MS = 3 * DAY;

/** Release 1.0.0 had one channel named "webhook". What waits for it goes to every webhook. */
function upgraded(state: AlertState, channels: Channel[]): AlertState {
  const webhooks = channels.filter((channel) => channel !== 'mail');
  const unsent = state.unsent.flatMap((item) =>
    (item.channel as string) === 'webhook'
      ? webhooks.map((channel) => ({ ...item, channel }))
      : item,
  );
  return { ...state, unsent };
}

/** Keeps the incidents, and gets each alert out by every channel, retrying for days. */
export class Alerting {
  state: AlertState;
  private savedAt = 0;
  private readonly failures = new Map<Channel, string>();

  constructor(
    private readonly ports: AlertingPorts,
    private readonly policy: Policy,
    state: AlertState = { changedAt: 0, incidents: NO_INCIDENTS, unsent: [] },
  ) {
    this.state = upgraded(state, ports.channels);
  }

  /** Why an alert has waited long for its channel, if one has. */
  get problem(): string | undefined {
    const overdueAt = this.ports.now() - this.policy.disconnectedAfter;
    const stuck = this.state.unsent.find(
      ({ channel, alert }) => alert.at < overdueAt && this.failures.has(channel),
    );
    return stuck && `${stuck.channel}: ${this.failures.get(stuck.channel)}`;
  }

  consider(look: Look): void {
    const { channels, log } = this.ports;
    const { incidents, news } = advance(this.state.incidents, look, this.policy);
    const unsent = this.state.unsent.filter(({ alert }) => look.now - alert.at < GIVE_UP_AFTER_MS);
    const same = JSON.stringify(incidents) === JSON.stringify(this.state.incidents);
    if (!news && same && unsent.length === this.state.unsent.length) return;
    if (news) {
      const alert = compose(news, look.now);
      log[alert.kind === 'recovered' ? 'info' : 'warn']({ text: alert.text }, alert.subject);
      unsent.push(...channels.map((channel) => ({ channel, alert })));
    }
    const kept = unsent.filter(
      ({ channel }, index) =>
        unsent.slice(index).filter((later) => later.channel === channel).length <= MOST_UNSENT,
    );
    this.change({ incidents, unsent: kept });
  }

  /** Adds an incident that is already over to the history, and tells nobody. */
  list(incident: Incident): void {
    const { incidents } = this.state;
    this.change({ incidents: { ...incidents, closed: [incident, ...incidents.closed] } });
  }

  /** Takes over what another monitor has stored, unless what we hold is newer. */
  async load(): Promise<void> {
    const saved = await this.ports.stored.read();
    if (saved && saved.changedAt > this.state.changedAt)
      this.state = upgraded(saved, this.ports.channels);
    this.savedAt = saved?.changedAt ?? 0;
  }

  async save(): Promise<void> {
    const { state } = this;
    if (state.changedAt === this.savedAt) return;
    await this.ports.stored.save(state);
    this.savedAt = state.changedAt;
  }

  /** Each channel has its own loop, so that one that is down holds up nothing else. */
  async keepSending(loop: Loop, channel: Channel, allowed: () => boolean): Promise<void> {
    const { signal } = loop;
    const warn = recurring(this.ports.log, `cannot send an alert by ${channel}; trying again`);
    const soonMs = this.policy.checkEvery / 2;
    for (let waitMs = soonMs; !signal.aborted; await loop.sleep(waitMs)) {
      let failure: string | undefined;
      // Each is tried, since a server may refuse one alert for good and take the next.
      for (const next of this.state.unsent.filter((item) => item.channel === channel)) {
        if (signal.aborted || !allowed()) break;
        try {
          loop.expect(6 * CHANNEL_DEADLINE_MS);
          await this.ports.send(channel, next.alert);
          this.change({ unsent: this.state.unsent.filter((item) => item !== next) });
        } catch (error) {
          failure = this.ports.explain(error);
          this.failures.set(channel, failure);
          warn(failure);
        }
      }
      waitMs = failure ? Math.min(2 * waitMs, MINUTE) : soonMs;
    }
  }

  private change(change: Partial<AlertState>): void {
    const changedAt = Math.max(this.ports.now(), this.state.changedAt + 1);
    this.state = { ...this.state, ...change, changedAt };
  }
}
