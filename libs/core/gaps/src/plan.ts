import { duration, MINUTE, SECOND } from '@amba/common';
import { ruleName, searchQueries, type RuleRecord } from '@amba/rules';
import { isSearched, SEARCH_REACH_MS, type Gap, type GapSearch } from './gap.ts';

export interface GapSettings {
  gaps: { autoFill: boolean; autoFillLength: number; autoFillTweets: number; overlap: number };
  x: { searchLength: number; timeScale: number };
}

/** Covers a difference between X's clock and ours. */
const END_MARGIN_MS = 5 * SECOND;
/** Search refuses the last 10 s, and by default leaves out the last 30. */
const INDEX_DELAY_MS = 30 * SECOND;

const wholeSecond = (at: number, round = Math.floor): number => round(at / SECOND) * SECOND;

/** Why a gap is not searched unasked, if there is a reason. */
export function reasonToLeave(gap: Gap, { gaps }: GapSettings): string | undefined {
  if (!gaps.autoFill) return 'gaps.autoFill is off';
  if (gap.forBudget) return 'collection was paused for the budget';
  const tooLong = gap.endAt - gap.startAt > gaps.autoFillLength;
  return tooLong ? `longer than the ${duration(gaps.autoFillLength)} filled unasked` : undefined;
}

/** Where the searched window ends. Search takes whole seconds. */
export function windowEnd(gap: Gap, { x }: GapSettings): number {
  return wholeSecond(gap.endAt + END_MARGIN_MS * x.timeScale, Math.ceil);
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
  const searched = previous?.search?.pages && isSearched(previous) && !previous.rules;
  if (!searched || previous.startAt > gap.startAt) return earlyAt;
  return Math.max(earlyAt, Math.min(windowEnd(previous, settings), gap.startAt));
}

/**
 * The rules of the gap's time. If the history begins too late to tell, those that it begins with
 * stand in for the time before it, since searching for nothing would be worse.
 */
function rulesOf(gap: Gap, history: RuleRecord[], fromAt: number, missed: string[]): RuleRecord[] {
  if (gap.rules) return gap.rules.map((rule) => ({ ...rule, fromAt }));
  const firstAt = history.reduce((first, rule) => Math.min(first, rule.fromAt), Infinity);
  const isTooLate = history.length > 0 && firstAt > gap.startAt;
  if (isTooLate) missed.push('its rules are not on record, so the earliest known ones were used');
  const rules = history
    .map((rule) => (isTooLate && rule.fromAt < firstAt + SECOND ? { ...rule, fromAt } : rule))
    .filter((rule) => rule.fromAt < gap.endAt && (rule.untilAt ?? Infinity) > fromAt);
  if (rules.length === 0) missed.push('the account had no rules to search for');
  return rules;
}

/** The searches that stand in for the stream: each rule, for as long as it was in force. */
export function planSearch(
  gap: Gap,
  history: RuleRecord[],
  settings: GapSettings,
  now: number,
  previous?: Gap,
): GapSearch {
  const wantedAt = wantedStart(gap, previous, settings);
  // Paging takes time, so a window at the edge of search's reach keeps some distance from it.
  const reachAt = earliestStart(now) + 30 * MINUTE;
  const search: GapSearch = {
    fromAt: wholeSecond(Math.max(wantedAt, reachAt)),
    remaining: [],
    pages: 0,
    found: gap.search?.found ?? 0,
    recovered: gap.search?.found ? gap.search.recovered : 0,
    missed: wantedAt < reachAt ? ['its start is too old to search'] : [],
  };
  const endAt = windowEnd(gap, settings);
  for (const rule of rulesOf(gap, history, search.fromAt, search.missed)) {
    const { id, tag, value, fromAt } = rule;
    // X's clock is known only to the second, and search refuses a window that ends before it starts.
    const untilAt = Math.max(fromAt, rule.untilAt ?? endAt);
    const window = {
      ...(fromAt > search.fromAt && { fromAt: wholeSecond(fromAt) }),
      ...(untilAt < endAt && { untilAt: wholeSecond(untilAt + 1, Math.ceil) }),
    };
    const { queries, unsearchable } = searchQueries(value, settings.x.searchLength);
    search.remaining.push(...queries.map((query) => ({ query, rule: { id, tag }, ...window })));
    const name = ruleName(rule);
    search.missed.push(
      ...unsearchable.map((part) => `rule ${name} cannot be searched for ${part}`),
    );
  }
  return search;
}
