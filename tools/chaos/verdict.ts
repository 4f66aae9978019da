import { grouped, MINUTE, SECOND } from '@amba/common';
import type { LedgerTweet } from '@amba/testing';

/** A batch is steered to 320 KB, about 100 tweets, and overshoots when its entries suddenly grow. */
export const BATCH_TWEETS = 1000;
const X_LIMIT = { attempts: 50, windowMs: 15 * MINUTE };
const EXAMPLES = 3;

export interface Copy {
  id: string;
  receivedAt: number;
}

/** What was read back from one output. */
export interface Output {
  name: 'Kafka' | 'files';
  copies: Copy[];
  /** Records that are not whole JSON. */
  torn: number;
}

export interface Interval {
  fromAt: number;
  untilAt: number;
}

/** The tweets received in this interval were under way during a round of faults. */
export interface Exposure extends Interval {
  /** How many batches of each output the round could catch in flight. */
  batches: Record<Output['name'], number>;
}

export interface Evidence {
  posted: LedgerTweet[];
  reachedRedis: Set<string>;
  outputs: Output[];
  /** Each recorded gap, widened to the window that is searched for it. */
  gaps: Interval[];
  exposures: Exposure[];
  /** When X was asked for a stream, in order. */
  attemptsAt: number[];
  timeScale: number;
  deadLetters: number;
  /** Why workers ended that nobody had killed. */
  crashes: string[];
  /** What the collector failed to recover from, if anything. */
  stuck?: string;
}

export interface Tally {
  name: Output['name'];
  delivered: number;
  repeated: number;
  missing: number;
  torn: number;
}

export interface Verdict {
  posted: number;
  sent: number;
  reachedRedis: number;
  gaps: number;
  /** The most attempts to connect within one of X's windows. */
  peakAttempts: number;
  outputs: Tally[];
  /** The guarantees that were broken, in words. */
  broken: string[];
}

export function judge(evidence: Evidence): Verdict {
  const { posted, deadLetters, stuck } = evidence;
  const outputs = evidence.outputs.map((output) => judgeOutput(output, evidence));
  const peakAttempts = mostWithin(evidence.attemptsAt, X_LIMIT.windowMs * evidence.timeScale);
  const broken = [
    ...outputs.flatMap((output) => output.broken),
    ...evidence.crashes.map((reason) => `a worker crashed: ${reason}`),
    peakAttempts > X_LIMIT.attempts && `X was asked for ${peakAttempts} streams in one window`,
    deadLetters > 0 && `${grouped(deadLetters)} lines became dead letters`,
    stuck && `no recovery: ${stuck}`,
  ];
  return {
    posted: posted.length,
    sent: posted.filter(({ sent }) => sent).length,
    reachedRedis: evidence.reachedRedis.size,
    gaps: evidence.gaps.length,
    peakAttempts,
    outputs: outputs.map(({ tally }) => tally),
    broken: broken.filter((line): line is string => Boolean(line)),
  };
}

function judgeOutput(output: Output, evidence: Evidence): { tally: Tally; broken: string[] } {
  const { name, copies, torn } = output;
  const { posted, reachedRedis, gaps } = evidence;
  const delivered = new Set<string>();
  const repeats: Copy[] = [];
  for (const copy of copies) {
    if (delivered.has(copy.id)) repeats.push(copy);
    else delivered.add(copy.id);
  }
  const postedIds = new Set(posted.map(({ id }) => id));
  const missing = posted.filter(({ id }) => !delivered.has(id));
  const unreceived = missing.filter(({ id }) => !reachedRedis.has(id));
  const inGap = ({ postedAt }: LedgerTweet): boolean => gaps.some((gap) => within(gap, postedAt));

  const offences: Record<string, { id: string }[]> = {
    'missing that reached Redis': missing.filter(({ id }) => reachedRedis.has(id)),
    'missing outside any gap': unreceived.filter((tweet) => !inGap(tweet)),
    'missing that search could supply': unreceived.filter(
      (tweet) => tweet.searchable && inGap(tweet),
    ),
    'repeated beyond the batches in flight': unexcused(repeats, name, evidence.exposures),
    'delivered but never posted': copies.filter(({ id }) => !postedIds.has(id)),
    // Were Redis's files misread, the first of these checks could never fail.
    "delivered but not in Redis's files": copies.filter(({ id }) => !reachedRedis.has(id)),
  };
  const broken = Object.entries(offences)
    .filter(([, tweets]) => tweets.length > 0)
    .map(([offence, tweets]) => {
      const examples = tweets.slice(0, EXAMPLES).map(({ id }) => id);
      return `${name}: ${grouped(tweets.length)} ${offence}, such as ${examples.join(', ')}`;
    });
  if (torn > 0) broken.push(`${name}: ${grouped(torn)} torn`);
  const counts = { delivered: delivered.size, repeated: repeats.length, missing: missing.length };
  return { tally: { name, ...counts, torn }, broken };
}

/** Charges each repeat to a round that it was exposed to, and gives those that none can cover. */
function unexcused(repeats: Copy[], output: Output['name'], exposures: Exposure[]): Copy[] {
  const allowances = exposures.map(({ fromAt, untilAt, batches }) => ({
    // Events state their time of receipt to the second.
    fromAt: fromAt - SECOND,
    untilAt,
    left: batches[output] * BATCH_TWEETS,
  }));
  return repeats
    .toSorted((a, b) => a.receivedAt - b.receivedAt)
    .filter(({ receivedAt }) => {
      const allowance = allowances.find((round) => round.left > 0 && within(round, receivedAt));
      if (allowance) allowance.left -= 1;
      return !allowance;
    });
}

function within({ fromAt, untilAt }: Interval, at: number): boolean {
  return fromAt <= at && at <= untilAt;
}

function mostWithin(instants: number[], windowMs: number): number {
  let first = 0;
  return instants.reduce((most, at, index) => {
    while (at - instants[first]! >= windowMs) first += 1;
    return Math.max(most, index - first + 1);
  }, 0);
}
