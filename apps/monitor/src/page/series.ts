import { SECOND } from '@amba/common';
import type { Sample } from '@amba/health';

/** A null breaks the line: nothing is known there. */
export interface Point {
  at: number;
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

  return rising.flatMap(({ at, delivered, backlog }, index): Point[] => {
    const before = rising[index - 1];
    const rateless = { at, perSecond: null, backlog };
    if (!before) return [rateless];
    if (at - before.at > HOLE_FACTOR * usualMs) {
      return [{ at: before.at + usualMs, perSecond: null, backlog: null }, rateless];
    }
    if (delivered < before.delivered) return [rateless];
    return [
      { at, perSecond: (SECOND * (delivered - before.delivered)) / (at - before.at), backlog },
    ];
  });
}
