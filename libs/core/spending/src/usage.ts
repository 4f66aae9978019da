import { DAY, duration, isoDate, MINUTE, SECOND } from '@amba/common';
import type { Budget, Received } from './budget.ts';

/** The account's month as X last reported it. */
export interface UsageReading {
  at: number;
  used: number;
  cap: number;
  /** The day of the month on which X resets the count. */
  resetDay: number;
}

interface Outlook {
  resetAt: number;
  /** When it runs out at the recent rate; null if it lasts until the reset. */
  exhaustedAt: number | null;
}

export interface UsageView extends UsageReading, Outlook {}

export interface BudgetView extends Outlook {
  period: 'daily' | 'monthly';
  used: number;
  limit: number;
}

function outlook(left: number, perSecond: number, from: number, resetAt: number): Outlook {
  const emptyAt = left <= 0 ? from : Math.round(from + (SECOND * left) / perSecond);
  return { resetAt, exhaustedAt: emptyAt < resetAt ? emptyAt : null };
}

/** The start of a later UTC month, or of its given day. The 31st of a shorter month is its last day. */
function monthsAfter(at: number, months: number, day = 1): number {
  const date = new Date(at);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + months];
  return Math.min(Date.UTC(year, month, day), Date.UTC(year, month + 1, 1) - DAY);
}

export function viewBudgets(
  budget: Budget,
  received: Received,
  now: number,
  perSecond = 0,
): BudgetView[] {
  const periods = [
    ['daily', received.today, now - (now % DAY) + DAY],
    ['monthly', received.thisMonth, monthsAfter(now, 1)],
  ] as const;
  const views: BudgetView[] = [];
  for (const [period, used, resetAt] of periods) {
    const limit = budget[period];
    if (limit === undefined) continue;
    views.push({ period, used, limit, ...forecast(limit - used, perSecond, now, resetAt, views) });
  }
  return views;
}

/** When `left` more tweets will have come, given that collection pauses while a budget is used up. */
function forecast(
  left: number,
  perSecond: number,
  from: number,
  resetAt: number,
  budgets: BudgetView[],
): Outlook {
  const estimates = budgets.map(({ period, used, limit, resetAt: renewedAt }) => {
    const beyond = left - Math.max(0, limit - used);
    if (beyond <= 0) return from;
    const fullPeriods = Math.ceil(beyond / limit) - 1;
    const lastPeriodAt =
      period === 'daily' ? renewedAt + fullPeriods * DAY : monthsAfter(renewedAt, fullPeriods);
    return outlook(beyond - fullPeriods * limit, perSecond, lastPeriodAt, resetAt).exhaustedAt;
  });
  estimates.push(outlook(left, perSecond, from, resetAt).exhaustedAt);
  const lasts = estimates.includes(null);
  return { resetAt, exhaustedAt: lasts ? null : Math.max(...(estimates as number[])) };
}

/** Without recent tweets, as in an outage, the average of the account's month is the better guess. */
export function viewUsage(
  reading: UsageReading,
  recentPerSecond?: number,
  budgets: BudgetView[] = [],
): UsageView {
  const { at, used, cap, resetDay } = reading;
  const ahead = monthsAfter(at, 0, resetDay) > at ? 0 : 1;
  const startAt = monthsAfter(at, ahead - 1, resetDay);
  const resetAt = monthsAfter(at, ahead, resetDay);
  const perSecond = recentPerSecond || (SECOND * used) / (at - startAt);
  return {
    ...reading,
    ...forecast(cap > 0 ? cap - used : Infinity, perSecond, at, resetAt, budgets),
  };
}

function runsOut(exhaustedAt: number, now: number): string {
  if (exhaustedAt - now < MINUTE) return 'runs out within a minute';
  return `runs out in ${duration(exhaustedAt - now)}, on ${isoDate(exhaustedAt)}`;
}

/** The forecast of the cap or of a budget, as a sentence without its full stop. */
export function describeOutlook(view: UsageView | BudgetView, now: number): string {
  const [name, limit] = 'cap' in view ? ['cap', view.cap] : [`${view.period} budget`, view.limit];
  if (view.used >= limit) return `The ${name} is used up`;
  const { exhaustedAt } = view;
  return `At this rate the ${name} ${exhaustedAt === null ? 'lasts until the reset' : runsOut(exhaustedAt, now)}`;
}
