import { SECOND } from '@amba/common';
import type { Sample } from './snapshot.ts';

/** A null breaks the line: nothing is known there. */
export interface Point {
  at: number;
  /** Tweets that arrived, however many outputs write them. */
  perSecond: number | null;
  backlog: number | null;
}

/** A step this many times the usual one means that the monitor was not looking. */
const HOLE_FACTOR = 3;

/** Turns running totals into rates. There is no rate across a hole, or where the total was reset. */
export function pointsOf(samples: Sample[]): Point[] {
  // The chart needs rising times, so drop the samples from before a clock was set back.
  const rising: Sample[] = [];
  for (const sample of samples.toReversed()) {
    if (sample.at < (rising.at(-1)?.at ?? Infinity)) rising.push(sample);
  }
  rising.reverse();
  const steps = rising.slice(1).map(({ at }, index) => at - rising[index]!.at);
  const usualMs = steps.sort((a, b) => a - b)[(steps.length - 1) >> 1] ?? 0;

  return rising.flatMap(({ at, received = NaN, backlog }, index): Point[] => {
    const before = rising[index - 1];
    const rateless = { at, perSecond: null, backlog };
    if (!before) return [rateless];
    if (at - before.at > HOLE_FACTOR * usualMs) {
      return [{ at: before.at + usualMs, perSecond: null, backlog: null }, rateless];
    }
    const perSecond = (SECOND * (received - (before.received ?? NaN))) / (at - before.at);
    return [perSecond >= 0 ? { at, perSecond, backlog } : rateless];
  });
}

/** The mean of the rates that are known after `since`. */
export function rateSince(points: Point[], since: number): number | undefined {
  const rates = points.flatMap(({ at, perSecond }) => (at > since ? (perSecond ?? []) : []));
  return rates.length > 0 ? rates.reduce((sum, rate) => sum + rate) / rates.length : undefined;
}
