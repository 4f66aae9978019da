import { MINUTE } from '@amba/common';
import { SEARCH_REACH_MS, viewGap, type GapView } from '@amba/gaps';
import type { Period } from '@amba/units';
import type { Facts } from './facts.ts';
import { clipped, holesIn, lengthOf, timeIn, type Span } from './spans.ts';

/** The collection hears of a quiet stream up to 40 s late, which is no gap. */
const COPYING_LAG_MS = MINUTE;

/** The period of a report. Its length is `coveredMs + gapMs + beforeMs`. */
export interface Coverage extends Span {
  /** The stream was connected, and no gap was recorded. */
  coveredMs: number;
  /** Time that is in several gaps counts once. */
  gapMs: number;
  /** The collection had not begun. */
  beforeMs: number;
  share: number;
  covered: Span[];
  /** Every gap that reaches into the period, whole. */
  gaps: GapView[];
  /** The last time known to be covered, if that is a while ago. */
  silentSince: number | null;
}

/** Null if the stream has no part in the time that was asked for. */
export function coverageOf(facts: Facts, asked: Period, now: number): Coverage | null {
  if (facts.coverage.length === 0) return null;
  const known = {
    startAt: Math.min(...facts.coverage.map(({ startAt }) => startAt)),
    endAt: Math.max(...facts.coverage.map(({ endAt }) => endAt)),
  };
  const silentSince = now - known.endAt > COPYING_LAG_MS ? known.endAt : null;
  // By default the period leaves out the time whose tweets have expired.
  const startAt = asked.since ?? Math.max(known.startAt, facts.expired?.lastReceivedAt ?? 0);
  const wantsLater = asked.until !== undefined || (asked.since ?? 0) >= known.endAt;
  const latest = wantsLater && silentSince !== null ? now : known.endAt;
  const period = { startAt, endAt: Math.min(asked.until ?? Infinity, latest) };
  if (lengthOf(period) === 0) return null;

  const begun = { ...period, startAt: Math.max(startAt, known.startAt) };
  const spanOf = ({ startAt, endAt }: GapView): Span => ({ startAt, endAt: endAt ?? Infinity });
  const gaps = [
    ...facts.gaps.map((gap) => viewGap(gap, now)),
    ...holesIn(known, [...facts.coverage, ...facts.gaps]).map((hole) => unrecorded(hole, now)),
    stillOpen(known.endAt),
  ]
    .filter((gap) => lengthOf(clipped(spanOf(gap), begun)) > 0)
    .sort((a, b) => a.startAt - b.startAt);
  const covered = holesIn(begun, gaps.map(spanOf));
  const coveredMs = timeIn(period, covered);
  return {
    ...period,
    coveredMs,
    gapMs: lengthOf(begun) - coveredMs,
    beforeMs: lengthOf(period) - lengthOf(begun),
    share: coveredMs / lengthOf(period),
    covered,
    gaps,
    silentSince,
  };
}

const UNSEARCHED = { id: null, found: 0, recovered: 0, fillable: false };

/** A new Redis does not know where the one before it stopped, so it records no gap. */
function unrecorded(hole: Span, now: number): GapView {
  return {
    ...UNSEARCHED,
    ...hole,
    cause: 'Redis lost its data or was replaced',
    state: now - hole.endAt < SEARCH_REACH_MS ? 'not searched' : 'lost',
    why: 'the pipeline has no record of this gap',
  };
}

function stillOpen(startAt: number): GapView {
  return {
    ...UNSEARCHED,
    startAt,
    endAt: null,
    cause: 'the pipeline is stopped or has no connection',
    state: 'open',
    why: 'the collection knows of no later connection',
  };
}
