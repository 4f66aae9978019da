import { SECOND, UserError } from '@amba/common';
import type { Worker } from '@amba/worker';
import { applyPlan, planFor, XApi, XError } from '@amba/x';

const RETRY_MS = 15 * SECOND;
const PATIENCE = 3;

/** Applies the configured rules. A failure here never keeps the stream from being opened. */
export class RuleKeeper {
  /** The account was seen to have no rules, so connecting would only use up attempts. */
  none = false;
  private failure: { message: string; refused: boolean; times: number } | undefined;
  private retryAt = 0;
  private readonly api: XApi;

  constructor(private readonly worker: Worker) {
    this.api = new XApi(worker.config, worker.signal);
  }

  get due(): boolean {
    return performance.now() >= this.retryAt;
  }

  /** Why the configured rules are not in effect. An outage of all of X has its own alarm. */
  problem(streaming: boolean): string | undefined {
    const { failure } = this;
    if (!failure || this.worker.config.rules.length === 0) return undefined;
    return failure.refused || (streaming && failure.times >= PATIENCE)
      ? failure.message
      : undefined;
  }

  /** For when X says that the rules are gone. */
  doubt(): void {
    this.retryAt = 0;
  }

  /** Resolves with whether the account has gained rules. */
  async apply(): Promise<boolean> {
    const { config, log } = this.worker;
    const hadNone = this.none;
    this.retryAt = Infinity;
    try {
      if (config.rules.length > 0) return await this.applyConfigured();
      this.none = (await this.api.listRules()).length === 0;
      if (this.none) this.retryIn(RETRY_MS);
      return hadNone && !this.none;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (this.worker.signal.aborted) return false;
      log.error({ cause: error.message }, 'cannot check or apply the rules');
      this.none = false;
      // What X has refused once it would refuse again; an outage passes.
      const refused = !(error instanceof XError) || error.kind === 'invalid-request';
      this.failure = { message: error.message, refused, times: (this.failure?.times ?? 0) + 1 };
      if (!refused) this.retryIn(4 * RETRY_MS);
      return false;
    }
  }

  private async applyConfigured(): Promise<boolean> {
    const { config, log } = this.worker;
    const plan = await planFor(this.api, config);
    await applyPlan(this.api, plan);
    this.failure = undefined;
    const { add, remove, keep, foreign } = plan;
    const deleted = remove.map(({ value }) => value);
    log.info({ added: add.length, kept: keep.length, deleted }, 'rules are as configured');
    if (foreign.length > 0) {
      log.warn({ count: foreign.length }, 'other rules on the account also match, and are billed');
    }
    return add.length > 0;
  }

  private retryIn(waitMs: number): void {
    this.retryAt = performance.now() + waitMs * this.worker.config.x.timeScale;
  }
}
