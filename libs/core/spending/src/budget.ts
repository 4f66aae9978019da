import type { Config } from '@amba/config';

export const BUDGET_SPENT = 'the budget of tweets is spent';

/** How many more tweets the configured budgets allow; Infinity without one. */
export function budgetLeft(
  { daily = Infinity, monthly = Infinity }: Config['budget'],
  received: { today: number; thisMonth: number },
): number {
  return Math.min(daily - received.today, monthly - received.thisMonth);
}
