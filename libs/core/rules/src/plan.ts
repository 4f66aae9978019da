import { UserError } from '@amba/common';
import { isOurs, plainTag } from './ownership.ts';
import type { Rule, RuleLimits } from './pack.ts';

export interface AccountRule {
  readonly id: string;
  readonly value: string;
  readonly tag?: string;
}

/** Add first, and remove only once every addition was accepted: then no tweet goes unmatched. */
export interface RulePlan {
  readonly add: Rule[];
  readonly remove: AccountRule[];
  readonly keep: AccountRule[];
  /** Rules that we did not create. They are never changed. */
  readonly foreign: AccountRule[];
}

/**
 * X fixes a tag at creation and refuses a value that it already has. So a rule gets a new tag by
 * being added again in parentheses, and rules are compared without their outer parentheses.
 */
export function planRules(
  wanted: readonly Rule[],
  account: readonly AccountRule[],
  limits: RuleLimits,
): RulePlan {
  const foreign = account.filter((rule) => !isOurs(rule));
  const ours = new Map(account.filter(isOurs).map((rule) => [identity(rule), rule]));
  const covered = new Set(foreign.map(({ value }) => unwrap(value)));
  const taken = new Set(account.map(({ value }) => value));
  const keep = new Set<AccountRule>();
  const add: Rule[] = [];
  for (const [key, rule] of new Map(wanted.map((rule) => [identity(rule), rule]))) {
    const existing = ours.get(key);
    if (existing) keep.add(existing);
    else if (!covered.has(unwrap(rule.value))) add.push(claim(rule, taken, limits.ruleLength));
  }
  if (add.length > 0 && account.length + add.length > limits.ruleCount) {
    throw new UserError(
      `The account has ${account.length} of its ${limits.ruleCount} rules, and ${add.length} must be ` +
        'added before any is deleted. Delete rules that you no longer need, or change fewer at once.',
    );
  }
  const remove = account.filter((rule) => isOurs(rule) && !keep.has(rule));
  return { add, remove, keep: [...keep], foreign };
}

function identity({ tag, value }: Rule | AccountRule): string {
  return JSON.stringify([tag, unwrap(value)]);
}

function unwrap(value: string): string {
  return value.startsWith('(') && value.endsWith(')') ? unwrap(value.slice(1, -1)) : value;
}

/** Takes the shortest spelling of the rule that is still free. */
function claim({ value, tag }: Rule, taken: Set<string>, maxLength: number): Rule {
  while (taken.has(value)) value = `(${value})`;
  if (value.length > maxLength) {
    throw new UserError(
      `The rule tagged "${plainTag(tag)}" exists under another tag and is too long to hold both. ` +
        'Shorten it, or apply the configuration once without it.',
    );
  }
  taken.add(value);
  return { value, tag };
}
