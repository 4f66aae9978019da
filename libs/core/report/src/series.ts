import { DAY, isoDate } from '@amba/common';
import { add, noCounts, type DayFigures } from './counts.ts';
import type { Report } from './report.ts';
import type { Span } from './spans.ts';

/** More would be too thin to see, and too many to read. */
const MOST_STEPS = 400;

/** Each unit is a prefix of an ISO date. */
const UNITS = [
  { unit: 'day', characters: 10, shortestMs: DAY },
  { unit: 'month', characters: 7, shortestMs: 28 * DAY },
  { unit: 'year', characters: 4, shortestMs: 365 * DAY },
] as const;

export interface Step extends Omit<DayFigures, 'day'>, Span {
  label: string;
}

/** The tweets by day, or by month or year if there are too many days. Empty steps are included. */
export function seriesOf({ days, tweets, coverage }: Report): { unit: string; steps: Step[] } {
  const firstAt = Math.min(tweets.firstPostedAt ?? Infinity, coverage?.startAt ?? Infinity);
  const lastAt = Math.max(tweets.lastPostedAt ?? 0, (coverage?.endAt ?? 0) - 1);
  const { unit, characters, shortestMs } =
    UNITS.find(({ shortestMs }) => lastAt - firstAt < MOST_STEPS * shortestMs) ?? UNITS[2];
  const labelAt = (at: number): string => isoDate(at).slice(0, characters);

  const steps = new Map<string, Step>();
  for (let at = firstAt; at <= lastAt;) {
    const label = labelAt(at);
    const startAt = Date.parse(label);
    at = Date.parse(labelAt(startAt + 1.5 * shortestMs));
    steps.set(label, { label, startAt, endAt: at, ...noCounts(), byRule: {} });
  }
  for (const { day, total, byOrigin, byRule } of days) {
    const step = steps.get(day.slice(0, characters));
    if (!step) continue;
    step.total += total;
    for (const [key, count] of Object.entries(byOrigin)) add<string>(step.byOrigin, key, count);
    for (const [key, count] of Object.entries(byRule)) add(step.byRule, Number(key), count);
  }
  return { unit, steps: [...steps.values()] };
}
