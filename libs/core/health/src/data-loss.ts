import { isoSeconds, tweets } from '@amba/common';
import type { Problem } from './problem.ts';
import type { Snapshot } from './snapshot.ts';

/** What would be lost if Redis came back empty. It has to be remembered outside Redis. */
export interface RedisContents {
  createdAt: number;
  backlog: number;
  deadLetters: number;
  /** Everything received before this had been delivered. */
  safeUntil: number;
}

export function contentsOf(snapshot: Snapshot): RedisContents {
  const { at, createdAt, backlog, deadLetters, outputs, coverage } = snapshot;
  const waiting = outputs.map(({ waitingSince }) => waitingSince ?? at);
  const untaken = outputs.length === 0 && backlog > 0 ? createdAt : at;
  const safeUntil = Math.min(coverage.until ?? at, untaken, ...waiting);
  return { createdAt, backlog, deadLetters, safeUntil };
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
