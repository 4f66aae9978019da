import { duration, isoSeconds, tweets } from '@amba/common';
import type { Counts } from '@amba/spending';
import type { Problem } from './problem.ts';
import type { Observation, Snapshot } from './snapshot.ts';

/** What Redis held at one look. It is remembered outside Redis, to notice when Redis loses it. */
export interface RedisContents extends Pick<
  Snapshot,
  'createdAt' | 'looks' | 'backlog' | 'deadLetters'
> {
  /** Everything received before this, on the source's clock, had been delivered. */
  safeUntil: number;
  counts: Counts;
  /** The counts when X last stated its usage. */
  countsAtUsage?: Counts & { used: number };
  /** This memory has itself been copied, so it may be as old as the copy of Redis beside it. */
  copied?: boolean;
}

export function contentsOf(
  { snapshot, usage }: Observation,
  sourceTime: number,
  before?: RedisContents,
): RedisContents {
  const { at, createdAt, looks, backlog, deadLetters, outputs, coverage, received } = snapshot;
  const waiting = outputs.map(({ waitingSince }) => waitingSince ?? at);
  const untaken = outputs.length === 0 && backlog > 0 ? createdAt : at;
  const waitedMs = at - Math.min(untaken, ...waiting);
  const safeUntil = Math.min(coverage.until ?? Infinity, sourceTime - waitedMs);
  const known = before?.countsAtUsage;
  const isNew = usage && usage.at > (known?.at ?? 0);
  const countsAtUsage = isNew ? { at: usage.at, received, used: usage.used } : known;
  return {
    createdAt,
    looks,
    backlog,
    deadLetters,
    safeUntil,
    counts: { at, received },
    countsAtUsage,
  };
}

export function whatHappened(
  before: RedisContents,
  now: Snapshot,
): 'emptied' | 'rewound' | undefined {
  if (before.createdAt !== now.createdAt) return 'emptied';
  return now.looks < before.looks || before.copied ? 'rewound' : undefined;
}

export function dataLoss({ createdAt, backlog, deadLetters, safeUntil }: RedisContents): Problem {
  return {
    key: `redis:emptied:${createdAt}`,
    level: 'warning',
    title: 'Redis has lost its data',
    detail:
      `When last seen it held ${tweets(backlog)} not yet delivered and ${deadLetters} dead ` +
      'letters. Its counts, earlier gaps and memory of repeats are gone too.',
    remedy:
      `Collection goes on, and a gap from ${isoSeconds(safeUntil)} was recorded. ` +
      'Give Redis an append-only file on a lasting volume.',
  };
}

export function rewind({ counts, copied }: RedisContents): Problem {
  const seenAt = isoSeconds(counts.at);
  return {
    key: `redis:rewound:${counts.at}`,
    level: 'warning',
    title: copied
      ? 'The data folder was restored or copied'
      : 'Redis has gone back to an earlier state',
    detail: copied
      ? `It holds the state of ${seenAt}. If the pipeline ran after that, Redis has forgotten it.`
      : `It lacks writes that it had at ${seenAt}, as after a restore from a backup or a failover.`,
    remedy:
      "Collection goes on. The forgotten time is a gap, and the budget is corrected from X's usage. " +
      'Tweets that were delivered in that time can be delivered again.',
  };
}

/** An outage that ended before it was worth an alert. It is only listed. */
export function redisPause({ detail }: Problem, lengthMs: number): Problem {
  return {
    key: 'redis:pause',
    level: 'warning',
    title: `Redis did not answer for ${duration(lengthMs)}`,
    detail,
    remedy: "No worker was restarted. If this recurs, read Redis's log and check its disk.",
  };
}
