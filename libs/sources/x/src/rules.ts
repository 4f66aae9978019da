import {
  identity,
  inForce,
  packRules,
  planRules,
  RuleError,
  ruleNames,
  updateHistory,
  type AccountRule,
  type Rule,
  type RuleBook,
  type RulePlan,
  type RuleRecord,
  type RuleStore,
} from '@amba/rules';
import type { AddedRules } from './added-rules.ts';
import type { RuleRefusal, XApi } from './api.ts';
import { timeAtX } from './clock.ts';

/** One pipeline's dealings with the account's rules. Every change goes into the rules' history. */
export class AccountRules {
  /** What we have asked X to add. A lost answer must not make these someone else's. */
  private adding: Rule[] = [];
  private deleting: string[] = [];

  constructor(
    readonly api: XApi,
    readonly store: RuleStore,
    private readonly added: Pick<AddedRules, 'read' | 'add'>,
  ) {}

  get configured(): Rule[] {
    return packRules(this.api.settings.rules, this.api.settings);
  }

  /** The book as the account is now. Nothing is saved. */
  async look(): Promise<RuleBook> {
    const book = await this.store.read();
    const [account, noted] = await Promise.all([this.api.listRules(), this.added.read()]);
    const at = timeAtX();
    const known = new Set(book.history?.map(({ id }) => id));
    const asked = new Set(this.adding.map(identity));
    const wasAddedHere = (rule: AccountRule): boolean =>
      noted.includes(rule.id) || (!known.has(rule.id) && asked.has(identity(rule)));
    const history = updateHistory(book, account, at, wasAddedHere);
    if (!book.history) return { ...book, history };

    const present = new Set(account.map(({ id }) => id));
    const wanted = new Set(book.wanted.map(identity));
    const added = history.filter(({ id, addedHere }) => !known.has(id) && !addedHere);
    const gone = inForce(book.history).filter(
      ({ id }) => !present.has(id) && !this.deleting.includes(id),
    );
    const restored = gone.some((rule) => wanted.has(identity(rule)));
    return {
      ...book,
      history,
      ...(added.length > 0 && { added: { at, tags: ruleNames(added) } }),
      ...(gone.length > 0 && { deleted: { at, tags: ruleNames(gone), restored } }),
    };
  }

  /** What would put these rules into effect. */
  plan({ history }: RuleBook, wanted: Rule[]): RulePlan {
    const mayDelete = ({ addedHere }: Partial<RuleRecord>): boolean => addedHere ?? false;
    return planRules(wanted, inForce(history), this.api.settings, mayDelete);
  }

  /** Asks X whether it would take the plan's new rules, and changes nothing. */
  async check({ add }: RulePlan): Promise<void> {
    const refusals = add.length > 0 ? await this.api.changeRules({ add }, true) : [];
    if (refusals.length > 0) throw refused('X would refuse these rules:', refusals);
  }

  /** Puts the configured rules into effect. With none, the account's are used as they are. */
  apply(): Promise<RulePlan> {
    return this.store.exclusively(async () => {
      const wanted = this.configured;
      const planned = this.plan(await this.record(), wanted);
      const plan = wanted.length > 0 ? planned : { ...planned, remove: [] };
      // First, and nothing is deleted unless it works, so that no tweet goes unmatched.
      await this.add(plan.add);
      await this.store.save({ ...(await this.store.read()), wanted });
      await this.remove(plan.remove);
      return plan;
    });
  }

  /**
   * Records what others have changed, and adds again what is missing. It never deletes, so two
   * pipelines cannot undo each other's work in turn.
   */
  async restore(): Promise<void> {
    const [before, now] = [await this.store.read(), await this.look()];
    const isSame = JSON.stringify(before.history) === JSON.stringify(now.history);
    if (isSame && this.plan(now, now.wanted).add.length === 0) return;
    await this.store.exclusively(async () => {
      const book = await this.record();
      await this.add(this.plan(book, book.wanted).add);
    });
  }

  /** Deletes these rules, whoever added them, and does not put them back. */
  delete(rules: AccountRule[]): Promise<void> {
    return this.store.exclusively(async () => {
      const book = await this.record();
      const unwanted = new Set(rules.map(identity));
      const wanted = book.wanted.filter((rule) => !unwanted.has(identity(rule)));
      await this.store.save({ ...book, wanted });
      await this.remove(rules);
    });
  }

  private async record(): Promise<RuleBook> {
    const book = await this.look();
    const noted = await this.added.read();
    const fresh = inForce(book.history).filter(
      ({ id, addedHere }) => addedHere && !noted.includes(id),
    );
    if (fresh.length > 0) await this.added.add(fresh.map(({ id }) => id));
    await this.store.save(book);
    [this.adding, this.deleting] = [[], []];
    return book;
  }

  private async add(add: Rule[]): Promise<void> {
    if (add.length === 0) return;
    this.adding = add;
    const refusals = await this.api.changeRules({ add });
    const present = new Set(inForce((await this.record()).history).map(({ value }) => value));
    const missing = add
      .filter(({ value }) => !present.has(value))
      .map(({ value }) => ({ value, reason: 'not created' }));
    if (missing.length === 0) return;
    const named = refusals.some(({ value }) => value) ? refusals : [...refusals, ...missing];
    throw refused('X refused these rules, so none was deleted:', named);
  }

  private async remove(rules: AccountRule[]): Promise<void> {
    if (rules.length === 0) return;
    this.deleting = rules.map(({ id }) => id);
    const refusals = await this.api.changeRules({ delete: { ids: this.deleting } });
    await this.record();
    if (refusals.length > 0) throw refused('X did not delete these rules:', refusals);
  }
}

function refused(heading: string, refusals: RuleRefusal[]): RuleError {
  const lines = refusals.map(({ value, reason }) => (value ? `${value}\n    ${reason}` : reason));
  return new RuleError([heading, ...lines].join('\n  '));
}
