import { DAY, grouped, HOUR, isoDate, tweets } from '@amba/common';
import { describeOutlook, type BudgetView, type UsageView } from '@amba/spending';
import type { Policy } from './policy.ts';
import { when, type Problem } from './problem.ts';

/** A cap that runs out this soon is worth a warning, however little of it is used. */
const SOON_MS = 2 * DAY;

type Rising = Pick<Problem, 'key' | 'level' | 'title' | 'family' | 'step'>;

/** The warning for the highest of the configured percentages that `used` has reached. */
function reached(
  family: string,
  name: string,
  used: number,
  limit: number,
  policy: Policy,
): Rising[] {
  const step = Math.max(...policy.usagePercents.filter((percent) => 100 * used >= percent * limit));
  const title = used >= limit ? `The ${name} is used up` : `${step}% of the ${name} is used`;
  return step > 0 ? [{ key: `${family}:${step}`, level: 'warning', title, family, step }] : [];
}

export function usageProblems(
  usage: UsageView | undefined,
  policy: Policy,
  now: number,
): Problem[] {
  if (!usage || usage.cap === 0) return [];
  const { used, cap, exhaustedAt, resetAt } = usage;
  const advice = {
    detail: `X has counted ${grouped(used)} of ${tweets(cap)}, and resets on ${isoDate(resetAt)}. ${describeOutlook(usage, now)}.`,
    remedy: 'Narrow the rules, set a budget, or raise the cap with X.',
  };
  const [warning] = reached('usage', 'monthly cap', used, cap, policy);
  if (warning) return [{ ...warning, ...advice }];
  return when(exhaustedAt && exhaustedAt - now < SOON_MS, () => ({
    key: 'usage:soon',
    family: 'usage',
    step: 0,
    level: 'warning',
    title: 'The monthly cap runs out soon',
    ...advice,
    // A burst of tweets, or a search, is not worth an alert.
    graceMs: HOUR / 2,
  }));
}

export function budgetProblems(view: BudgetView, policy: Policy, now: number): Problem[] {
  const { period, used, limit, resetAt } = view;
  return reached(`budget:${period}`, `${period} budget`, used, limit, policy).map((warning) => ({
    ...warning,
    detail:
      `${grouped(used)} of ${tweets(limit)} have been received. ${describeOutlook(view, now)}. ` +
      `At 100%, collection stops until ${isoDate(resetAt)} at 00:00 UTC.`,
    remedy: 'Narrow the rules, or raise "budget" and run "amba-twitter restart --all".',
  }));
}
