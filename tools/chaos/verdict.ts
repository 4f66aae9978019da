import { grouped, MINUTE } from '@amba/common';
import type { LedgerTweet } from '@amba/testing';
import type { OutputName } from './settings.ts';

const X_LIMIT = { attempts: 50, windowMs: 15 * MINUTE };

/** What was read back from one output. */
export interface Output {
  name: OutputName;
  /** One for each record, so a repeat is in it twice. */
  ids: string[];
  /** Records that are not whole. */
  torn: number;
}

export interface Interval {
  fromAt: number;
  untilAt: number;
}

export interface Evidence {
  posted: LedgerTweet[];
  /** The posted tweets that break the user's module. */
  poisoned: Set<string>;
  reachedRedis: Set<string>;
  outputs: Output[];
  deadLetters: { tweetId: string; output?: string }[];
  /** Each recorded gap, widened to the window that is searched for it. */
  gaps: Interval[];
  /** When the collector was seen to be collecting, in order: at the start and after each round. */
  wellAt: number[];
  /** When X was asked for a stream, in order. */
  attemptsAt: number[];
  timeScale: number;
  /** Whatever else went wrong, in words. */
  mishaps: string[];
}

export interface Tally {
  name: OutputName;
  delivered: number;
  deadLetters: number;
  /** Never received, in a recorded gap, and not to be found by search. */
  beyondSearch: number;
  /** Missing for any other reason. */
  lost: number;
  repeated: number;
  torn: number;
}

/** A broken guarantee, and the tweets that show it. */
export interface Breach {
  what: string;
  ids: string[];
}

export interface Verdict {
  posted: number;
  reachedRedis: number;
  gaps: number;
  /** The most attempts to connect within one of X's windows. */
  peakAttempts: number;
  outputs: Tally[];
  broken: Breach[];
}

export function judge(evidence: Evidence): Verdict {
  const { posted, poisoned, deadLetters, gaps, wellAt } = evidence;
  const outputs = evidence.outputs.map((output) => judgeOutput(output, evidence));
  const peakAttempts = mostWithin(evidence.attemptsAt, X_LIMIT.windowMs * evidence.timeScale);
  const undeserved = deadLetters
    .filter(({ tweetId, output }) => output !== 'module' || !poisoned.has(tweetId))
    .map(({ tweetId }) => tweetId);
  // Such a gap would also excuse every tweet that is missing in it.
  const falseGaps = gaps.filter((gap) => wellAt.filter((at) => within(gap, at)).length > 3);
  const others = [
    ...evidence.mishaps,
    ...falseGaps.map(({ fromAt }) => `the gap from ${new Date(fromAt).toISOString()} is false`),
    ...(peakAttempts > X_LIMIT.attempts ? [`X was asked for ${peakAttempts} streams`] : []),
  ];
  return {
    posted: posted.length,
    reachedRedis: evidence.reachedRedis.size,
    gaps: gaps.length,
    peakAttempts,
    outputs: outputs.map(({ tally }) => tally),
    broken: [
      ...others.map((what) => ({ what, ids: [] })),
      ...outputs.flatMap(({ broken }) => broken),
      ...breaches('dead letters', { 'that no fault explains': undeserved }),
    ],
  };
}

function judgeOutput(output: Output, evidence: Evidence): { tally: Tally; broken: Breach[] } {
  const { name, ids, torn } = output;
  const { posted, reachedRedis, gaps } = evidence;
  const dead = evidence.deadLetters.filter((letter) => letter.output === name);
  const accounted = new Set<string>();
  const repeated: string[] = [];
  for (const id of [...ids, ...dead.map(({ tweetId }) => tweetId)]) {
    if (accounted.has(id)) repeated.push(id);
    else accounted.add(id);
  }
  const postedIds = new Set(posted.map(({ id }) => id));
  const missing = posted.filter(({ id }) => !accounted.has(id));
  const unreceived = missing.filter(({ id }) => !reachedRedis.has(id));
  const inGap = ({ postedAt }: LedgerTweet): boolean => gaps.some((gap) => within(gap, postedAt));
  const idsOf = (tweets: LedgerTweet[]): string[] => tweets.map(({ id }) => id);

  const losses = {
    'lost that reached Redis': idsOf(missing).filter((id) => reachedRedis.has(id)),
    'lost outside any gap': idsOf(unreceived.filter((tweet) => !inGap(tweet))),
    'lost that search could supply': idsOf(
      unreceived.filter((tweet) => tweet.searchable && inGap(tweet)),
    ),
  };
  const broken = breaches(name, {
    ...losses,
    repeated,
    'delivered but never posted': ids.filter((id) => !postedIds.has(id)),
    // Were Redis's files misread, the first kind of loss could never be found.
    "delivered but not in Redis's files": ids.filter((id) => !reachedRedis.has(id)),
  });
  if (torn > 0) broken.push({ what: `${name}: ${grouped(torn)} torn`, ids: [] });
  const lost = Object.values(losses).flat().length;
  const tally = {
    name,
    delivered: new Set(ids).size,
    deadLetters: dead.length,
    beyondSearch: missing.length - lost,
    lost,
    repeated: repeated.length,
    torn,
  };
  return { tally, broken };
}

function breaches(subject: string, offences: Record<string, string[]>): Breach[] {
  return Object.entries(offences)
    .filter(([, ids]) => ids.length > 0)
    .map(([offence, ids]) => ({ what: `${subject}: ${grouped(ids.length)} ${offence}`, ids }));
}

export function within({ fromAt, untilAt }: Interval, at: number): boolean {
  return fromAt <= at && at <= untilAt;
}

function mostWithin(instants: number[], windowMs: number): number {
  let first = 0;
  return instants.reduce((most, at, index) => {
    while (at - instants[first]! >= windowMs) first += 1;
    return Math.max(most, index - first + 1);
  }, 0);
}
