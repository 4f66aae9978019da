import { MINUTE, SECOND } from '@amba/common';
import type { Config } from '@amba/config';
import type { Coverage } from '@amba/redis';

const MOST_BACKFILL_MINUTES = 5;
/** X delivers a post some seconds after it is made, so a gap reaches back that much further. */
const DELIVERY_DELAY_MS = 10 * SECOND;
/** A replay counts as received once its connection has lasted this long. */
const REPLAY_TIME_MS = 30 * SECOND;

export interface Backfill {
  minutes: number;
  /** The minutes cover the whole outage. */
  whole: boolean;
}

/** Knows, from one connection to the next, how far the stream has been heard without a break. */
export class CoverageTracker {
  coveredUntil: number | undefined;
  lastByteAt: number | undefined;
  listeningSince = 0;
  /** This process was suspended during the current connection. */
  stoodStill = false;
  mayBackfill: boolean;
  private next: Omit<Coverage, 'until'> = { from: 0 };
  private coversAt = 0;

  constructor(private readonly x: Pick<Config['x'], 'backfill' | 'silenceLimit' | 'timeScale'>) {
    this.mayBackfill = x.backfill;
  }

  backfill(now: number): Backfill {
    if (!this.mayBackfill || this.coveredUntil === undefined) return { minutes: 0, whole: false };
    const needed = Math.max(1, Math.ceil((now - this.coveredUntil + DELIVERY_DELAY_MS) / MINUTE));
    const minutes = Math.min(needed, MOST_BACKFILL_MINUTES);
    return { minutes, whole: minutes === needed };
  }

  connected(now: number, { whole }: Backfill): void {
    if (now - (this.lastByteAt ?? 0) > 2 * this.x.silenceLimit) this.listeningSince = now;
    // Were the connection cut during a replay, the outage before it would still be unfilled.
    this.coversAt = now + (whole ? REPLAY_TIME_MS * this.x.timeScale : 0);
    this.next = { from: now, backfilled: whole };
    this.lastByteAt = now;
    this.stoodStill = false;
  }

  /** What a read at this time adds to the coverage, if anything. */
  read(now: number): Coverage | undefined {
    // What a suspended process finds in its socket on waking is old, and covers none of its sleep.
    this.stoodStill ||= now - (this.lastByteAt ?? now) > this.x.silenceLimit;
    this.lastByteAt = now;
    const until = Math.max(now, this.next.from);
    if (until < this.coversAt || this.stoodStill) return undefined;
    const coverage = { ...this.next, until };
    this.next = { from: (this.coveredUntil = until) };
    return coverage;
  }
}
