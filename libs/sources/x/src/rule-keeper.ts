import { MINUTE, SECOND, UserError } from '@amba/common';
import type { Gap } from '@amba/gaps';
import type { Log, RuleKeeper, Trouble } from '@amba/ports';
import {
  inForce,
  reportOn,
  RuleError,
  unwrap,
  type AccountRule,
  type RuleBook,
  type RulesReport,
} from '@amba/rules';
import { timeAtX } from './clock.ts';
import { XError } from './failures.ts';
import type { AccountRules } from './rules.ts';

/** X allows 450 listings and 100 changes in 15 minutes. A round makes at most 3 and 2. */
const LOOK_EVERY_MS = MINUTE;
const HURRIED_MS = 15 * SECOND;
/** X says that a new rule usually matches within this time. */
const TAKES_EFFECT_MS = 20 * SECOND;
const FAILURES_BEFORE_ALARM = 3;

interface KeeperPorts {
  account: AccountRules;
  addGap(gap: Omit<Gap, 'id'>): Promise<void>;
  log: Log;
}

/**
 * Applies the configured rules once, and then watches the account. A failure here never keeps the
 * stream from being opened.
 */
export class XRuleKeeper implements RuleKeeper {
  obstacle: Trouble | undefined;
  report: RulesReport | undefined;
  private failure: { message: string; refused: boolean; times: number } | undefined;
  private dueAt = 0;
  /** The account when the applied rules were last seen whole. Absent until they have been applied. */
  private whole: { at: number; rules: AccountRule[] } | undefined;
  private gainedRules = false;

  constructor(private readonly ports: KeeperPorts) {}

  /** An outage of all of X has its own alarm. */
  problem(streaming: boolean): string | undefined {
    const { failure } = this;
    if (!failure || this.ports.account.api.settings.rules.length === 0) return undefined;
    const lasting = failure.refused || (streaming && failure.times >= FAILURES_BEFORE_ALARM);
    return lasting ? failure.message : undefined;
  }

  checkAgain(): void {
    if (this.dueAt !== Infinity) this.dueAt = 0;
  }

  async sync(): Promise<boolean> {
    if (performance.now() >= this.dueAt) {
      const urgent = this.dueAt === 0;
      this.dueAt = Infinity;
      const round = this.round();
      // A routine look must not hold up a reconnection.
      if (urgent) await round;
    }
    const gained = this.gainedRules;
    this.gainedRules = false;
    return gained;
  }

  private async round(): Promise<void> {
    const { api, store } = this.ports.account;
    let waitMs = LOOK_EVERY_MS;
    try {
      await (this.whole ? this.ports.account.restore() : this.apply());
      const book = await store.read();
      const rules = inForce(book.history);
      await this.recordGap(book);
      [this.whole, this.failure] = [{ at: timeAtX(), rules }, undefined];
      const hasNone = rules.length === 0;
      this.gainedRules ||= this.obstacle !== undefined && !hasNone;
      this.obstacle = hasNone ? new XError('no-rules').trouble : undefined;
      this.report = reportOn(book);
      if (hasNone) waitMs = HURRIED_MS;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (api.signal?.aborted) return;
      this.ports.log.error({ cause: error.message }, 'cannot check or apply the rules');
      this.obstacle = undefined;
      if (error instanceof XError || error instanceof RuleError) this.noteFailure(error);
      else waitMs = HURRIED_MS;
    }
    this.dueAt = performance.now() + waitMs * api.settings.timeScale;
  }

  private async apply(): Promise<void> {
    const { account, log } = this.ports;
    const { add, remove, keep, foreign } = await account.apply();
    this.gainedRules ||= add.length > 0;
    if (account.api.settings.rules.length === 0) return;
    const deleted = remove.map(({ value }) => value);
    log.info({ added: add.length, kept: keep.length, deleted }, 'rules are as configured');
    const count = foreign.length;
    if (count > 0) log.warn({ count }, 'other rules on the account also match, and are billed');
  }

  /**
   * The stream stays open while a rule is missing, so nothing else would record that gap. It is
   * found by comparing two whole rounds, so a round that fails halfway cannot lose it.
   */
  private async recordGap({ history, deleted }: RuleBook): Promise<void> {
    const { whole, ports } = this;
    if (!whole || !deleted || deleted.at < whole.at) return;
    const ids = new Set(whole.rules.map(({ id }) => id));
    const values = new Set(whole.rules.map(({ value }) => unwrap(value)));
    const rules = inForce(history)
      .filter(({ id, value }) => !ids.has(id) && values.has(unwrap(value)))
      .map(({ id, value, tag }) => ({ id, value, tag }));
    if (rules.length === 0) return;
    this.gainedRules = true;
    ports.log.warn({ rules }, 'put back rules that someone else had deleted');
    const endAt = Math.round(timeAtX() + TAKES_EFFECT_MS * ports.account.api.settings.timeScale);
    await ports.addGap({ startAt: whole.at, endAt, cause: 'someone else deleted rules', rules });
  }

  private noteFailure(error: XError | RuleError): void {
    // What X has refused once it would refuse again; an outage passes.
    const refused = !(error instanceof XError) || error.kind === 'invalid-request';
    const { message } = error;
    const cause = this.whole ? `They cannot be checked or put back: ${message}` : message;
    this.failure = { message: cause, refused, times: (this.failure?.times ?? 0) + 1 };
  }
}
