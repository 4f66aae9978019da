import { isoSeconds, UserError } from '@amba/common';
import type { Config } from '@amba/config';
import {
  hasOurPrefix,
  identity,
  inForce,
  plainTag,
  type AccountRule,
  type Rule,
  type RulePlan,
  type RuleRecord,
} from '@amba/rules';
import { withAccount } from '../account.ts';
import { ruleOverrides, type RuleFlags } from '../flags.ts';
import { targetConfig, type TargetFlags } from '../running.ts';
import { confirm, plain, print } from '../terminal.ts';

const NO_RULES = 'List rules in amba-twitter.yaml, or give --preset publishers or --track.';
const NONE = 'The account has no rules. "amba-twitter rules apply --preset publishers" adds some.';

export function list(flags: TargetFlags & { json?: boolean; history?: boolean }): Promise<void> {
  return withAccount(targetConfig(flags, 'token'), async (account) => {
    const { history = [], wanted } = await account.look();
    const used = new Set([...wanted, ...account.configured].map(identity));
    const rules = (flags.history ? history : inForce(history)).map(({ addedHere, ...rule }) => ({
      ...rule,
      ours: addedHere ?? used.has(identity(rule)),
    }));
    if (flags.json) return print(JSON.stringify(rules, null, 2));
    const lines = rules.map((rule) => {
      const label = [
        rule.id,
        rule.ours ? 'ours ' : 'other',
        ...(flags.history ? [period(rule)] : []),
      ];
      return line(label.join(' '), rule);
    });
    return print(lines.join('\n') || NONE);
  });
}

function period({ fromAt, untilAt }: RuleRecord): string {
  return `${isoSeconds(fromAt)} to ${(untilAt ? isoSeconds(untilAt) : 'now').padEnd(20)}`;
}

export function plan(flags: TargetFlags & RuleFlags): Promise<void> {
  return withAccount(withRules(flags), async (account) => {
    const changes = account.plan(await account.look(), account.configured);
    await show(changes);
    await account.check(changes);
    await print(summary(changes, 'to add', 'to delete'));
  });
}

export function apply(flags: TargetFlags & RuleFlags): Promise<void> {
  return withAccount(withRules(flags), async (account) => {
    const changes = await account.apply();
    await show(changes);
    await print(summary(changes, 'added', 'deleted'));
  });
}

export function remove(ids: string[], flags: TargetFlags & { yes?: boolean }): Promise<void> {
  return withAccount(targetConfig(flags, 'token'), async (account) => {
    const rules = inForce((await account.look()).history).filter(({ id }) => ids.includes(id));
    const unknown = ids.filter((id) => !rules.some((rule) => rule.id === id));
    if (unknown.length > 0) {
      throw new UserError(
        `The account has no rule ${unknown.join(', ')}. See "amba-twitter rules list".`,
      );
    }
    for (const rule of rules) await print(line('delete', rule));
    await print('Whoever collects by these rules gets no more of their tweets.');
    await confirm('Delete them?', flags);
    await account.delete(rules);
    await print(`${rules.length} deleted.`);
  });
}

function withRules(flags: TargetFlags & RuleFlags): Config {
  const config = targetConfig(flags, 'token', ruleOverrides(flags));
  // An empty list is far more often a missing file than a wish to delete everything.
  if (config.rules.length === 0) throw new UserError(`No rules are configured. ${NO_RULES}`);
  return config;
}

async function show({ add, remove, keep, foreign }: RulePlan): Promise<void> {
  for (const [label, rules] of Object.entries({ add, delete: remove, keep, other: foreign })) {
    for (const rule of rules) await print(line(label.padEnd(6), rule));
  }
}

function line(label: string, { tag, value }: Rule | AccountRule): string {
  return plain(`${label} [${plainTag(tag ?? '')}] ${value}`);
}

function summary({ add, remove, keep, foreign }: RulePlan, added: string, deleted: string): string {
  const others = foreign.length > 0 ? `, ${foreign.length} not ours and left alone` : '';
  const strays = foreign
    .filter(hasOurPrefix)
    .map(({ id }) => id)
    .join(' ');
  const hint =
    strays && `\nTo delete those of other pipelines: amba-twitter rules delete ${strays}`;
  return `${add.length} ${added}, ${remove.length} ${deleted}, ${keep.length} unchanged${others}.${hint}`;
}
