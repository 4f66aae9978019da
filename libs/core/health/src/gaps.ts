import { DAY, isoSeconds } from '@amba/common';
import { isSearched, type Gap, type Snapshot } from '@amba/redis';
import { isWell, type Verdict } from './workers.ts';

/** How far back X's recent search reaches. */
export const SEARCH_REACH_MS = 7 * DAY;

export interface GapView {
  /** Null, like the end, while the gap is still open. */
  id: number | null;
  startAt: number;
  endAt: number | null;
  cause: string;
  state: 'open' | 'waiting' | 'filled' | 'partly filled' | 'lost';
  why: string;
  /** Tweets that search returned, those already received included. */
  found: number;
  /** `gaps fill` could bring more. */
  fillable: boolean;
}

const SEARCH_OMITS = 'search can omit retweets, matches in quoted posts and deleted posts';

/** Says what is known of a gap, and no more. */
export function viewGap(gap: Gap, now: number): GapView {
  const { id, startAt, endAt, cause, search } = gap;
  const fillable = !gap.backfilled && !isSearched(gap) && now - endAt < SEARCH_REACH_MS;
  return {
    id,
    startAt,
    endAt,
    cause,
    found: search?.found ?? 0,
    fillable,
    ...outcome(gap, fillable),
  };
}

function outcome(gap: Gap, fillable: boolean): Pick<GapView, 'state' | 'why'> {
  const { search, left, setback } = gap;
  if (gap.backfilled) return { state: 'filled', why: 'X sent the interval again (backfill)' };
  const searched = isSearched(gap);
  if (searched && search?.missed.length === 0) {
    return { state: 'filled', why: `every rule was searched; ${SEARCH_OMITS}` };
  }
  if (fillable && left === undefined) {
    return { state: 'waiting', why: setback ?? (search ? 'being searched' : 'to be searched') };
  }
  const deadline = isoSeconds(gap.startAt + SEARCH_REACH_MS);
  const next = fillable
    ? `"gaps fill" can search all of it until ${deadline}`
    : 'too old to search';
  const reasons = [left, ...(search?.missed ?? []), searched ? undefined : next];
  return {
    state: search?.pages ? 'partly filled' : 'lost',
    why: reasons.filter(Boolean).join('; '),
  };
}

/** The gap that has begun and not ended, if no fetcher is connected. */
export function openGap({ coverage }: Snapshot, verdicts: Verdict[]): GapView[] {
  const connected = verdicts.filter(isWell).some(({ report }) => report?.state === 'streaming');
  if (connected || coverage.until === undefined) return [];
  const cause = coverage.cause ?? 'the fetcher is not running';
  const why = 'there is no connection yet';
  const startAt = coverage.until;
  return [{ id: null, startAt, endAt: null, cause, state: 'open', why, found: 0, fillable: false }];
}
