import { duration, MINUTE, SECOND } from '@amba/common';
import { plainTag, searchQueries, type AccountRule } from '@amba/rules';
import { isSearched, SEARCH_REACH_MS, type Gap, type GapSearch } from './gap.ts';

export interface GapSettings {
  gaps: { autoFill: boolean; autoFillLength: number; autoFillTweets: number; overlap: number };
  x: { searchLength: number; timeScale: number };
}

/** Covers a difference between X's clock and ours. */
const END_MARGIN_MS = 5 * SECOND;
/** Search refuses the last 10 s, and by default leaves out the last 30. */
const INDEX_DELAY_MS = 30 * SECOND;

/** Why a gap is not searched unasked, if there is a reason. */
export function reasonToLeave(gap: Gap, { gaps }: GapSettings): string | undefined {
  if (!gaps.autoFill) return 'gaps.autoFill is off';
  if (gap.forBudget) return 'collection was paused for the budget';
  const tooLong = gap.endAt - gap.startAt > gaps.autoFillLength;
  return tooLong ? `longer than the ${duration(gaps.autoFillLength)} filled unasked` : undefined;
}

/** Where the searched window ends. Search takes whole seconds. */
export function windowEnd(gap: Gap, { x }: GapSettings): number {
  return Math.ceil((gap.endAt + END_MARGIN_MS * x.timeScale) / SECOND) * SECOND;
}

export function searchableAt(gap: Gap, settings: GapSettings): number {
  return windowEnd(gap, settings) + INDEX_DELAY_MS * settings.x.timeScale;
}

/** The earliest start that search will still take when the request arrives. */
export function earliestStart(now: number): number {
  return now - SEARCH_REACH_MS + MINUTE;
}

/**
 * A search starts early, since X delivers late and unsorted. It leaves out what the previous gap's
 * has covered, or a connection that flaps would pay for the same overlap again at every drop.
 */
function wantedStart(gap: Gap, previous: Gap | undefined, settings: GapSettings): number {
  const earlyAt = gap.startAt - settings.gaps.overlap;
  const searched = previous?.search?.pages && isSearched(previous);
  if (!searched || previous.startAt > gap.startAt) return earlyAt;
  return Math.max(earlyAt, Math.min(windowEnd(previous, settings), gap.startAt));
}

/** The searches that stand in for the stream. */
export function planSearch(
  gap: Gap,
  rules: AccountRule[],
  settings: GapSettings,
  now: number,
  previous?: Gap,
): GapSearch {
  const wantedAt = wantedStart(gap, previous, settings);
  // Paging takes time, so a window at the edge of search's reach keeps some distance from it.
  const reachAt = earliestStart(now) + 30 * MINUTE;
  const search: GapSearch = {
    fromAt: Math.floor(Math.max(wantedAt, reachAt) / SECOND) * SECOND,
    remaining: [],
    pages: 0,
    found: gap.search?.found ?? 0,
    missed: wantedAt < reachAt ? ['its start is too old to search'] : [],
  };
  if (rules.length === 0) search.missed.push('the account has no rules to search for');
  for (const { id, tag, value } of rules) {
    const { queries, unsearchable } = searchQueries(value, settings.x.searchLength);
    search.remaining.push(...queries.map((query) => ({ query, rule: { id, tag } })));
    const name = tag ? plainTag(tag) : id;
    search.missed.push(
      ...unsearchable.map((part) => `rule ${name} cannot be searched for ${part}`),
    );
  }
  return search;
}
