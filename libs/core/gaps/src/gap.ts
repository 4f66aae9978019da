import { DAY, isoSeconds } from '@amba/common';

/** How far back X's recent search reaches. */
export const SEARCH_REACH_MS = 7 * DAY;

/** Why a source is not being heard. */
export interface GapCause {
  cause: string;
  /** Collection was paused because the budget was spent. */
  forBudget?: boolean;
  /** It stands only if no other cause is known. */
  guessed?: boolean;
}

/** One search that is still to be made for a gap. */
export interface GapQuery {
  query: string;
  rule: { id: string; tag?: string };
  nextToken?: string;
}

export interface GapSearch {
  /** Where the searched window starts; page tokens are tied to it. */
  fromAt: number;
  remaining: GapQuery[];
  pages: number;
  found: number;
  /** What search cannot supply, in words. */
  missed: string[];
}

/** A time that a source did not cover, and how far its filling has come. */
export interface Gap extends Omit<GapCause, 'guessed'> {
  id: number;
  startAt: number;
  endAt: number;
  /** X sent the whole interval again when the fetcher reconnected. */
  backfilled?: boolean;
  search?: GapSearch;
  /** Why the last try at filling failed. Another follows. */
  setback?: string;
  /** Why nothing more is searched unless the user asks. */
  left?: string;
}

/** Every query planned for the gap has been followed to its last page. */
export function isSearched({ search }: Gap): boolean {
  return search?.remaining.length === 0;
}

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
  const found = search?.found ?? 0;
  return { id, startAt, endAt, cause, found, fillable, ...outcome(gap, fillable) };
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
