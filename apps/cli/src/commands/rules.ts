import { xSettings } from '@amba/config';
import { UserError } from '@amba/common';
import { isOurs, plainTag, type AccountRule, type Rule, type RulePlan } from '@amba/rules';
import { applyPlan, checkPlan, planFor, XApi } from '@amba/x';
import { ruleOverrides, type RuleFlags } from '../flags.ts';
import { targetConfig, type TargetFlags } from '../running.ts';
import { plain, print } from '../terminal.ts';

const NO_RULES = 'List rules in amba-twitter.yaml, or give --preset publishers or --track.';

export async function list(flags: TargetFlags & { json?: boolean }): Promise<void> {
  const rules = await new XApi(xSettings(targetConfig(flags, 'token'))).listRules();
  const marked = rules.map((rule) => ({ ...rule, ours: isOurs(rule) }));
  if (flags.json) return print(JSON.stringify(marked, null, 2));
  const lines = marked.map((rule) => line(`${rule.id} ${rule.ours ? 'ours ' : 'other'}`, rule));
  const none =
    'The account has no rules. "amba-twitter rules apply --preset publishers" adds some.';
  return print(lines.join('\n') || none);
}

export async function plan(flags: TargetFlags & RuleFlags): Promise<void> {
  const { api, changes } = await showPlan(flags);
  await checkPlan(api, changes);
  await print(summary(changes, 'to add', 'to delete'));
}

export async function apply(flags: TargetFlags & RuleFlags): Promise<void> {
  const { api, changes } = await showPlan(flags);
  await applyPlan(api, changes);
  await print(summary(changes, 'added', 'deleted'));
}

async function showPlan(flags: TargetFlags & RuleFlags): Promise<{ api: XApi; changes: RulePlan }> {
  const config = targetConfig(flags, 'token', ruleOverrides(flags));
  // An empty list is far more often a missing file than a wish to delete everything.
  if (config.rules.length === 0) throw new UserError(`No rules are configured. ${NO_RULES}`);
  const api = new XApi(xSettings(config));
  const changes = await planFor(api);
  const { add, remove, keep, foreign } = changes;
  const groups = { add, delete: remove, keep, other: foreign };
  for (const [label, rules] of Object.entries(groups)) {
    for (const rule of rules) await print(line(label.padEnd(6), rule));
  }
  return { api, changes };
}

function line(label: string, { tag, value }: Rule | AccountRule): string {
  return plain(`${label} [${plainTag(tag ?? '')}] ${value}`);
}

function summary({ add, remove, keep, foreign }: RulePlan, added: string, deleted: string): string {
  const others = foreign.length > 0 ? `, ${foreign.length} not ours and left alone` : '';
  return `${add.length} ${added}, ${remove.length} ${deleted}, ${keep.length} unchanged${others}.`;
}
