import { isoSeconds } from '@amba/common';
import { tweets, type Problem } from '@amba/health';
import type { Snapshot } from '@amba/redis';

/** What would be lost if Redis came back empty. It has to be remembered outside Redis. */
export interface Stake {
  createdAt: number;
  backlog: number;
  deadLetters: number;
  /** Everything received before this had been delivered. */
  safeUntil: number;
}

export function stakeIn(snapshot: Snapshot): Stake {
  const { at, createdAt, backlog, deadLetters, outputs, coverage } = snapshot;
  const waiting = outputs.map(({ waitingSince }) => waitingSince ?? at);
  const untaken = outputs.length === 0 && backlog > 0 ? createdAt : at;
  const safeUntil = Math.min(coverage.until ?? at, untaken, ...waiting);
  return { createdAt, backlog, deadLetters, safeUntil };
}

export function dataLoss({ createdAt, backlog, deadLetters, safeUntil }: Stake): Problem {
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
