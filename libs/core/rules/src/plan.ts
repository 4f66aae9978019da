import { UserError } from '@amba/common';
import { hasOurPrefix, plainTag } from './ownership.ts';
import type { Rule, RuleLimits } from './pack.ts';

export interface AccountRule {
  readonly id: string;
  readonly value: string;
  readonly tag?: string;
}

/** The rules cannot be put into effect as they are, however often it is tried. */
export class RuleError extends UserError {}

/** Add first, and remove only once every addition was accepted: then no tweet goes unmatched. */
export interface RulePlan {
  readonly add: Rule[];
  readonly remove: AccountRule[];
  readonly keep: AccountRule[];
  /** Rules that this pipeline neither added nor wants. They are never changed. */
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
  mayDelete: (rule: AccountRule) => boolean,
): RulePlan {
  const unprefixed = account.filter((rule) => !hasOurPrefix(rule));
  const ours = new Map(account.filter(hasOurPrefix).map((rule) => [identity(rule), rule]));
  const covered = new Set(unprefixed.map(({ value }) => unwrap(value)));
  const taken = new Set(account.map(({ value }) => value));
  const keep = new Set<AccountRule>();
  const add: Rule[] = [];
  for (const [key, rule] of new Map(wanted.map((rule) => [identity(rule), rule]))) {
    const existing = ours.get(key);
    if (existing) keep.add(existing);
    else if (!covered.has(unwrap(rule.value))) add.push(claim(rule, taken, limits.ruleLength));
  }
  if (add.length > 0 && account.length + add.length > limits.ruleCount) {
    throw new RuleError(
      `The account has ${account.length} of its ${limits.ruleCount} rules, and ${add.length} must be ` +
        'added before any is deleted. Delete rules that you no longer need, or change fewer at once.',
    );
  }
  const unwanted = account.filter((rule) => !keep.has(rule));
  const remove = unwanted.filter(mayDelete);
  const foreign = unwanted.filter((rule) => !mayDelete(rule));
  return { add, remove, keep: [...keep], foreign };
}

/** Equal for two rules that match the same tweets under the same tag. */
export function identity({ tag, value }: Rule | AccountRule): string {
  return JSON.stringify([tag, unwrap(value)]);
}

export function unwrap(value: string): string {
  return value.startsWith('(') && value.endsWith(')') ? unwrap(value.slice(1, -1)) : value;
}

/** Takes the shortest spelling of the rule that is still free. */
function claim({ value, tag }: Rule, taken: Set<string>, maxLength: number): Rule {
  while (taken.has(value)) value = `(${value})`;
  if (value.length > maxLength) {
    throw new RuleError(
      `The rule tagged "${plainTag(tag)}" exists under another tag and is too long to hold both. ` +
        'Shorten it, or apply the configuration once without it.',
    );
  }
  taken.add(value);
  return { value, tag };
}
