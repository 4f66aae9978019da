import { MINUTE, SECOND } from '@amba/common';
import type { Coverage } from '@amba/ports';
import type { XSettings } from './settings.ts';

const MOST_BACKFILL_MINUTES = 5;
/** X delivers a post some seconds after it is made, so a gap reaches back that much further. */
const DELIVERY_DELAY_MS = 10 * SECOND;
/** A backfill counts as received once its connection has lasted this long. */
const BACKFILL_TIME_MS = 30 * SECOND;

export interface Backfill {
  minutes: number;
  /** The minutes cover the whole outage. */
  whole: boolean;
}

export function backfillFor(coveredUntil: number | undefined, now: number): Backfill {
  if (coveredUntil === undefined) return { minutes: 0, whole: false };
  const needed = Math.max(1, Math.ceil((now - coveredUntil + DELIVERY_DELAY_MS) / MINUTE));
  const minutes = Math.min(needed, MOST_BACKFILL_MINUTES);
  return { minutes, whole: minutes === needed };
}

/** Knows how far one connection has been heard without a break. */
export class ConnectionCoverage {
  /** This process stood still for longer than X waits for a reader. */
  suspended = false;
  private readonly trustedAt: number;
  private next: Omit<Coverage, 'until'>;

  constructor(
    private readonly settings: Pick<XSettings, 'silenceLimit' | 'timeScale'>,
    private lastReadAt: number,
    { whole }: Backfill,
  ) {
    // Were the connection cut during a backfill, the outage before it would still be unfilled.
    this.trustedAt = lastReadAt + (whole ? BACKFILL_TIME_MS * settings.timeScale : 0);
    this.next = { from: lastReadAt, backfilled: whole };
  }

  /** What a read at this time adds to the coverage, if anything. */
  read(now: number): Coverage | undefined {
    // What a suspended process finds in its socket on waking is old, and covers none of its sleep.
    this.suspended ||= now - this.lastReadAt > this.settings.silenceLimit;
    this.lastReadAt = now;
    const until = Math.max(now, this.next.from);
    if (until < this.trustedAt || this.suspended) return undefined;
    const coverage = { ...this.next, until };
    this.next = { from: until };
    return coverage;
  }
}
