import { isoDate } from '@amba/common';
import type { Origin } from '@amba/ports';
import type { Facts, RuleTime } from './facts.ts';
import { clipped, lengthOf, merged, type Span } from './spans.ts';

export interface Counts {
  /** Each tweet once, however many rules it matched. */
  total: number;
  byOrigin: Record<Origin, number>;
}

export interface TweetFigures extends Counts {
  byKind: Record<string, number>;
  /** Those that come from the simulator. */
  synthetic: number;
  withSeveralRules: number;
  withoutRule: number;
  /** Their time of posting is unknown, so they are in no day. */
  undated: number;
  firstPostedAt: number | null;
  lastPostedAt: number | null;
}

export interface DayFigures extends Counts {
  day: string;
  /** By the rule's `number`. */
  byRule: Record<number, number>;
}

/** A rule that was deleted and added again is one rule, though X gives it a new id. */
export interface RuleFigures {
  number: number;
  tag: string;
  /** Null for a rule that is known only from its tweets, such as those of an archive. */
  value: string | null;
  inForce: { startAt: number; endAt: number | null }[];
  /** For how much of the report's period it was in force, once the collection had begun. */
  inPeriod: 'all' | 'part' | 'none';
  tweets: number;
}

interface Counted {
  tweets: TweetFigures;
  /** Only days with tweets, oldest first. */
  days: DayFigures[];
  /** Those that matched a tweet or were in force in the period, with the most tweets first. */
  rules: RuleFigures[];
}

interface Tally extends Pick<RuleFigures, 'tag' | 'value' | 'tweets'> {
  times: RuleTime[];
  byDay: Record<string, number>;
}

export const noCounts = (): Counts => ({
  total: 0,
  byOrigin: { live: 0, search: 0, import: 0, replay: 0 },
});

export function add<Key extends PropertyKey>(
  to: Record<Key, number>,
  key: Key,
  count: number,
): void {
  to[key] = (to[key] ?? 0) + count;
}

export function countTweets(facts: Facts, period: Span | null): Counted {
  const tallies = new Map<string, Tally>();
  const tallyOf = (tag: string, value: string | null, unnamedId = ''): Tally => {
    const key = JSON.stringify([tag, value, unnamedId]);
    if (!tallies.has(key)) tallies.set(key, { tag, value, tweets: 0, times: [], byDay: {} });
    return tallies.get(key)!;
  };
  const byId = new Map(facts.rules.map(({ id, tag, value }) => [id, tallyOf(tag, value)]));
  for (const time of facts.rules) tallyOf(time.tag, time.value).times.push(time);

  const tweets: TweetFigures = {
    ...noCounts(),
    byKind: {},
    synthetic: 0,
    withSeveralRules: 0,
    withoutRule: 0,
    undated: 0,
    firstPostedAt: null,
    lastPostedAt: null,
  };
  const days = new Map<string, DayFigures>();
  for (const { origin, kind, synthetic, matches, count, firstAt, lastAt } of facts.tweets) {
    const matched = new Set(
      matches
        .filter(([id, tag]) => id || tag)
        .map(([id, tag]) => byId.get(id) ?? tallyOf(tag, null, tag ? '' : id)),
    );
    tweets.total += count;
    add(tweets.byOrigin, origin, count);
    add(tweets.byKind, kind, count);
    if (synthetic) tweets.synthetic += count;
    if (matched.size === 0) tweets.withoutRule += count;
    if (matched.size > 1) tweets.withSeveralRules += count;
    for (const tally of matched) tally.tweets += count;
    if (lastAt === 0) {
      tweets.undated += count;
      continue;
    }
    tweets.firstPostedAt = Math.min(tweets.firstPostedAt ?? Infinity, firstAt);
    tweets.lastPostedAt = Math.max(tweets.lastPostedAt ?? 0, lastAt);
    const day = isoDate(firstAt);
    if (!days.has(day)) days.set(day, { day, ...noCounts(), byRule: {} });
    days.get(day)!.total += count;
    add(days.get(day)!.byOrigin, origin, count);
    for (const { byDay } of matched) add(byDay, day, count);
  }

  const rules = [...tallies.values()]
    .map((tally) => ({ ...tally, ...timesOf(tally.times, period) }))
    .filter(({ tweets, inPeriod }) => tweets > 0 || inPeriod !== 'none')
    .sort((a, b) => b.tweets - a.tweets)
    .map(({ tag, value, inForce, inPeriod, tweets, byDay }, at) => {
      for (const [day, count] of Object.entries(byDay)) days.get(day)!.byRule[at + 1] = count;
      return { number: at + 1, tag, value, inForce, inPeriod, tweets };
    });
  return { tweets, rules, days: [...days.keys()].sort().map((day) => days.get(day)!) };
}

function timesOf(
  times: RuleTime[],
  period: Span | null,
): Pick<RuleFigures, 'inForce' | 'inPeriod'> {
  const spans = merged(times.map(({ startAt, endAt }) => ({ startAt, endAt: endAt ?? Infinity })));
  const longestMs = Math.max(
    0,
    ...spans.map((span) => (period ? lengthOf(clipped(span, period)) : 0)),
  );
  return {
    inForce: spans.map(({ startAt, endAt }) => ({
      startAt,
      endAt: endAt === Infinity ? null : endAt,
    })),
    inPeriod: longestMs === 0 ? 'none' : longestMs === lengthOf(period!) ? 'all' : 'part',
  };
}
