/** The most tweets to receive in a UTC day and in a calendar month. */
export interface Budget {
  daily?: number;
  monthly?: number;
}

/** Tweets received from X, by stream or search, in the current UTC day and month. */
export interface Received {
  today: number;
  thisMonth: number;
}

export const BUDGET_SPENT = 'the budget of tweets is spent';

/** How many more tweets the budget allows; Infinity without one. */
export function budgetLeft(
  { daily = Infinity, monthly = Infinity }: Budget,
  received: Received,
): number {
  return Math.min(daily - received.today, monthly - received.thisMonth);
}
