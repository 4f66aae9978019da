import { uptime } from 'node:os';
import { MINUTE, SECOND } from '@amba/common';
import type { Coverage } from '@amba/ports';
import { timeAtX } from './clock.ts';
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

/** Two processes' readings of X's clock can differ by this much. */
const CLOCK_ERROR_MS = 5 * SECOND;

/** Knows how far one connection has been heard without a break. It reads no wall clock after its start. */
export class ConnectionCoverage {
  /** This process stood still for longer than X waits for a reader. */
  suspended = false;
  private readonly startAt: number;
  private readonly trustedAt: number;
  private readonly start = { monotonic: performance.now(), uptime: uptime() };
  private last = { monotonic: performance.now(), wall: Date.now() };
  private next: Omit<Coverage, 'until'>;

  constructor(
    private readonly settings: Pick<XSettings, 'silenceLimit' | 'timeScale'>,
    backfill: Backfill,
    coveredUntil = 0,
  ) {
    const now = timeAtX();
    // The minutes were chosen before X stated the time, by a clock that may have slept.
    const whole = backfill.whole && now - coveredUntil <= backfill.minutes * MINUTE;
    // There is a hole between two connections, however short, and an error of the clock must not hide it.
    this.startAt = coveredUntil - now < CLOCK_ERROR_MS ? Math.max(now, coveredUntil + 1) : now;
    // Were the connection cut during a backfill, the outage before it would still be unfilled.
    this.trustedAt = this.startAt + (whole ? BACKFILL_TIME_MS * settings.timeScale : 0);
    this.next = { from: this.startAt, backfilled: whole };
  }

  /** What a read at this moment adds to the coverage, if anything. */
  read(): Coverage | undefined {
    // What a suspended process finds in its socket on waking is old, and covers none of its sleep.
    this.suspended ||= this.hasStoodStill();
    const until = this.startAt + Math.floor(performance.now() - this.start.monotonic);
    if (until < this.trustedAt || this.suspended) return undefined;
    const coverage = { ...this.next, until };
    this.next = { from: until };
    return coverage;
  }

  private hasStoodStill(): boolean {
    const { last, start } = this;
    const { silenceLimit } = this.settings;
    const now = (this.last = { monotonic: performance.now(), wall: Date.now() });
    if (now.monotonic - last.monotonic > silenceLimit) return true;
    if (now.wall - last.wall <= silenceLimit) return false;
    // The wall clock jumped. The machine's uptime jumps with it after a sleep, but not after a step.
    return (
      (uptime() - start.uptime) * SECOND - (now.monotonic - start.monotonic) > silenceLimit / 2
    );
  }
}
