import { DAY, isoSeconds } from '@amba/common';
import type { AccountRule } from '@amba/rules';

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
  /** Set where the rule was in force for only a part of the searched window. */
  fromAt?: number;
  untilAt?: number;
  nextToken?: string;
}

export interface GapSearch {
  /** Where the searched window starts; page tokens are tied to it. */
  fromAt: number;
  remaining: GapQuery[];
  pages: number;
  found: number;
  /** How many of those were new. Absent where release 1.0.0 searched, which did not count them. */
  recovered?: number;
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
  /** Set when the stream stayed open, and only these rules were missing from it. */
  rules?: AccountRule[];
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

/** Only `filled` claims that nothing is missing, and only `lost` that nothing can be done. */
export const GAP_STATES = [
  'open',
  'waiting',
  'filled',
  'searched',
  'partly searched',
  'not searched',
  'lost',
] as const;

export interface GapView {
  /** Null, like the end, while the gap is still open. */
  id: number | null;
  startAt: number;
  endAt: number | null;
  cause: string;
  state: (typeof GAP_STATES)[number];
  why: string;
  /** Tweets that search returned, those already received included. */
  found: number;
  /** Tweets that search returned and that were new. Null if they were not counted. */
  recovered: number | null;
  /** `gaps fill` could bring more. */
  fillable: boolean;
}

const SEARCH_OMITS = 'search can omit retweets, matches in quoted posts and deleted posts';

/** Says what is known of a gap, and no more. */
export function viewGap(gap: Gap, now: number): GapView {
  const { id, startAt, endAt, cause, search } = gap;
  const fillable = !gap.backfilled && !isSearched(gap) && now - endAt < SEARCH_REACH_MS;
  const found = search?.found ?? 0;
  const recovered = search?.recovered ?? (found > 0 ? null : 0);
  return { id, startAt, endAt, cause, found, recovered, fillable, ...outcome(gap, fillable) };
}

function outcome(gap: Gap, fillable: boolean): Pick<GapView, 'state' | 'why'> {
  const { search, left, setback } = gap;
  if (gap.backfilled) return { state: 'filled', why: 'X sent the interval again (backfill)' };
  const searched = isSearched(gap);
  if (searched && search?.missed.length === 0) {
    return { state: 'searched', why: `every rule was searched; ${SEARCH_OMITS}` };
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
    state: search?.pages ? 'partly searched' : fillable ? 'not searched' : 'lost',
    why: reasons.filter(Boolean).join('; '),
  };
}
