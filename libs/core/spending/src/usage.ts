import { DAY } from '@amba/common';

/** The account's month as X last reported it. */
export interface UsageReading {
  at: number;
  used: number;
  cap: number;
  /** The day of the month on which X resets the count. */
  resetDay: number;
}

export interface UsageView extends UsageReading {
  resetAt: number;
  /** When the cap runs out at the month's average rate; null if it lasts until the reset. */
  exhaustedAt: number | null;
}

export function viewUsage(reading: UsageReading): UsageView {
  const { at, used, cap, resetDay } = reading;
  const date = new Date(at);
  const resetIn = (monthsAhead: number): number => {
    const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + monthsAhead];
    // A reset on the 31st falls on the last day of a shorter month.
    return Math.min(Date.UTC(year, month, resetDay), Date.UTC(year, month + 1, 1) - DAY);
  };
  const ahead = resetIn(0) > at ? 0 : 1;
  const [startAt, resetAt] = [resetIn(ahead - 1), resetIn(ahead)];
  const emptyAt = used >= cap ? at : Math.round(at + ((cap - used) * (at - startAt)) / used);
  return { ...reading, resetAt, exhaustedAt: cap > 0 && emptyAt < resetAt ? emptyAt : null };
}
