import { MINUTE, SECOND } from '@amba/common';

const MOST_MINUTES = 5;
/** X delivers a post some seconds after it is made, so a gap reaches back that much further. */
const DELIVERY_DELAY_MS = 10 * SECOND;

/** A replay counts as received once its connection has lasted this long. */
export const REPLAY_TIME_MS = 30 * SECOND;

export interface Backfill {
  minutes: number;
  /** The minutes cover the whole outage. */
  whole: boolean;
}

export const NO_BACKFILL: Backfill = { minutes: 0, whole: false };

export function backfillFor(outageMs: number): Backfill {
  const needed = Math.max(1, Math.ceil((outageMs + DELIVERY_DELAY_MS) / MINUTE));
  return { minutes: Math.min(needed, MOST_MINUTES), whole: needed <= MOST_MINUTES };
}
