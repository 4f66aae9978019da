import { UserError } from '@amba/common';
import { packRules, planRules, type RulePlan } from '@amba/rules';
import type { RuleRefusal, XApi } from './api.ts';

export async function planFor(api: XApi): Promise<RulePlan> {
  const { settings } = api;
  return planRules(packRules(settings.rules, settings), await api.listRules(), settings);
}

/** Asks X whether it would take the plan's new rules, and changes nothing. */
export async function checkPlan(api: XApi, { add }: RulePlan): Promise<void> {
  const refusals = add.length > 0 ? await api.changeRules({ add }, true) : [];
  if (refusals.length > 0) throw refused('X would refuse these rules:', refusals);
}

/** Deletes only once every new rule is seen on the account, so that no tweet goes unmatched. */
export async function applyPlan(api: XApi, { add, remove }: RulePlan): Promise<void> {
  if (add.length > 0) {
    const refusals = await api.changeRules({ add });
    const present = new Set((await api.listRules()).map(({ value }) => value));
    const missing = add
      .filter(({ value }) => !present.has(value))
      .map(({ value }) => ({ value, reason: 'not created' }));
    if (missing.length > 0) {
      const named = refusals.some(({ value }) => value) ? refusals : [...refusals, ...missing];
      throw refused('X refused these rules, so none was deleted:', named);
    }
  }
  if (remove.length === 0) return;
  const refusals = await api.changeRules({ delete: { ids: remove.map(({ id }) => id) } });
  if (refusals.length > 0) throw refused('X did not delete these rules:', refusals);
}

function refused(heading: string, refusals: RuleRefusal[]): UserError {
  const lines = refusals.map(({ value, reason }) => (value ? `${value}\n    ${reason}` : reason));
  return new UserError([heading, ...lines].join('\n  '));
}
