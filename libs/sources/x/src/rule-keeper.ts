import { SECOND, UserError } from '@amba/common';
import type { Log, RuleKeeper, Trouble } from '@amba/ports';
import type { XApi } from './api.ts';
import { XError } from './failures.ts';
import { applyPlan, planFor } from './rules.ts';

const RETRY_MS = 15 * SECOND;
const FAILURES_BEFORE_ALARM = 3;

/** Applies the configured rules. A failure here never keeps the stream from being opened. */
export class XRuleKeeper implements RuleKeeper {
  obstacle: Trouble | undefined;
  private failure: { message: string; refused: boolean; times: number } | undefined;
  private dueAt = 0;

  constructor(
    private readonly api: XApi,
    private readonly log: Log,
  ) {}

  /** An outage of all of X has its own alarm. */
  problem(streaming: boolean): string | undefined {
    const { failure } = this;
    if (!failure || this.api.settings.rules.length === 0) return undefined;
    const lasting = failure.refused || (streaming && failure.times >= FAILURES_BEFORE_ALARM);
    return lasting ? failure.message : undefined;
  }

  checkAgain(): void {
    this.dueAt = 0;
  }

  async sync(): Promise<boolean> {
    if (performance.now() < this.dueAt) return false;
    this.dueAt = Infinity;
    try {
      return await (this.api.settings.rules.length > 0 ? this.apply() : this.lookForRules());
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (this.api.signal?.aborted) return false;
      this.log.error({ cause: error.message }, 'cannot check or apply the rules');
      this.obstacle = undefined;
      // What X has refused once it would refuse again; an outage passes.
      const refused = !(error instanceof XError) || error.kind === 'invalid-request';
      this.failure = { message: error.message, refused, times: (this.failure?.times ?? 0) + 1 };
      if (!refused) this.retryIn(4 * RETRY_MS);
      return false;
    }
  }

  private async apply(): Promise<boolean> {
    const plan = await planFor(this.api);
    await applyPlan(this.api, plan);
    this.failure = undefined;
    const { add, remove, keep, foreign } = plan;
    const deleted = remove.map(({ value }) => value);
    this.log.info({ added: add.length, kept: keep.length, deleted }, 'rules are as configured');
    const count = foreign.length;
    if (count > 0)
      this.log.warn({ count }, 'other rules on the account also match, and are billed');
    return add.length > 0;
  }

  private async lookForRules(): Promise<boolean> {
    const hadNone = this.obstacle !== undefined;
    const hasNone = (await this.api.listRules()).length === 0;
    this.obstacle = hasNone ? new XError('no-rules').trouble : undefined;
    if (hasNone) this.retryIn(RETRY_MS);
    return hadNone && !hasNone;
  }

  private retryIn(waitMs: number): void {
    this.dueAt = performance.now() + waitMs * this.api.settings.timeScale;
  }
}
