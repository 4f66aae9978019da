import { DAY } from '@amba/common';
import type { Received } from './budget.ts';

/** The counts of received tweets at one time. */
export interface Counts {
  at: number;
  received: Received;
}

/**
 * The least that the counts can be now, if X has billed `billed` tweets since `earlier`. Where a day
 * or month began in between, it gets the share that its time is.
 */
export function countsAfter(earlier: Counts, billed: number, now: number): Received {
  const date = new Date(now);
  const inPeriod = (startAt: number, count: number): number =>
    earlier.at >= startAt
      ? count + billed
      : Math.round((billed * (now - startAt)) / (now - earlier.at));
  return {
    today: inPeriod(now - (now % DAY), earlier.received.today),
    thisMonth: inPeriod(
      Date.UTC(date.getUTCFullYear(), date.getUTCMonth()),
      earlier.received.thisMonth,
    ),
  };
}

/** What X billed between two of its counts, which it may have reset in between. */
export function billedBetween(earlierUsed: number, used: number): number {
  return used >= earlierUsed ? used - earlierUsed : used;
}
