import { createdAt, type Tweet } from '@amba/tweets';
import { hasOurPrefix, ruleName } from './ownership.ts';
import type { Rule } from './pack.ts';
import { identity, type AccountRule } from './plan.ts';

/** A rule that the account has or had, and when it was in force by X's clock. Its tag is as X holds it. */
export interface RuleRecord extends AccountRule {
  readonly fromAt: number;
  /** When it was first seen to be gone. Absent while it is in force. */
  readonly untilAt?: number;
  /** This pipeline added it. No other rule is ever deleted unasked. */
  readonly addedHere?: boolean;
}

/** Rules that someone else added or deleted, by their tags. */
export interface RuleChange {
  readonly at: number;
  readonly tags: string[];
}

/** All that a pipeline remembers of its account's rules. */
export interface RuleBook {
  /** Oldest first. Absent until the account has been looked at. */
  readonly history?: RuleRecord[];
  /** The rules that were last applied. They are put back if they vanish. */
  readonly wanted: Rule[];
  /** Until when release 1.0.0 collected into this Redis, or 0. */
  readonly inheritedUntil: number;
  readonly added?: RuleChange;
  readonly deleted?: RuleChange & { readonly restored: boolean };
}

export const EMPTY_RULE_BOOK: RuleBook = { wanted: [], inheritedUntil: 0 };

export interface RuleStore {
  read(): Promise<RuleBook>;
  save(book: RuleBook): Promise<void>;
  /** Does the work while nobody else in this pipeline changes the rules or the book. */
  exclusively<T>(work: () => Promise<T>): Promise<T>;
}

/** What a person should hear of. */
export interface RulesReport extends Pick<RuleBook, 'added' | 'deleted'> {
  /** The tags of rules that some amba-twitter added, and that this one does not want. */
  readonly strays: string[];
}

export function reportOn({ history, wanted, added, deleted }: RuleBook): RulesReport {
  const ours = new Set(wanted.map(identity));
  const strays = inForce(history).filter((rule) => hasOurPrefix(rule) && !ours.has(identity(rule)));
  // Without rules of its own, a pipeline collects by whatever the account has.
  return { added, deleted, strays: wanted.length > 0 ? ruleNames(strays) : [] };
}

/** Each name once, and few enough for a message. */
export function ruleNames(rules: readonly AccountRule[]): string[] {
  const names = [...new Set(rules.map(ruleName))];
  return names.length > 10 ? [...names.slice(0, 9), `and ${names.length - 9} more`] : names;
}

export function inForce(history: readonly RuleRecord[] = []): RuleRecord[] {
  return history.filter(({ untilAt }) => untilAt === undefined);
}

/** The history, brought up to date with the rules that the account has now. */
export function updateHistory(
  { history, inheritedUntil }: RuleBook,
  account: readonly AccountRule[],
  now: number,
  wasAddedHere: (rule: AccountRule) => boolean = () => false,
): RuleRecord[] {
  const present = new Set(account.map(({ id }) => id));
  const records = new Map<string, RuleRecord>();
  for (const record of history ?? []) {
    const untilAt = present.has(record.id) ? undefined : (record.untilAt ?? now);
    records.set(record.id, { ...record, untilAt });
  }
  for (const rule of account) {
    const record = records.get(rule.id) ?? { ...rule, fromAt: Math.min(madeAt(rule), now) };
    // Release 1.0.0 deleted every prefixed rule but its own, so those that it ran with are ours.
    const inherited = !history && hasOurPrefix(rule) && madeAt(rule) < inheritedUntil;
    records.set(rule.id, inherited || wasAddedHere(rule) ? { ...record, addedHere: true } : record);
  }
  return [...records.values()];
}

/** A rule's id holds the time of its creation, as a tweet's does. */
function madeAt({ id }: AccountRule): number {
  return /^\d+$/.test(id) ? createdAt({ id } as Tweet) : 0;
}
