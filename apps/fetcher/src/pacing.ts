import { MINUTE, SECOND } from '@amba/common';
import { SCHEDULES, type SourceError, type Trouble } from '@amba/ports';

/** What decides when X may next be asked for a stream. It is kept in Redis across restarts. */
export interface Pacing {
  attemptsAt: number[];
  /** Failures since a connection last stayed up, for each schedule. */
  streaks: Partial<Record<keyof typeof WAITS, number>>;
  notBefore: number;
  trouble?: Trouble;
  /** The first failure since a connection last stayed up. */
  failingSince?: number;
}

export const FRESH_PACING: Pacing = { attemptsAt: [], streaks: {}, notBefore: 0 };

const WINDOW_MS = 15 * MINUTE;
const ATTEMPTS_IN_WINDOW = 50;

const doubling = (firstMs: number, ceilingMs: number, earlier: number): number =>
  Math.min(firstMs * 2 ** earlier, ceilingMs);

/** The wait after a failure, given how many came before it on the same schedule. */
const WAITS = {
  dropped: (earlier) => Math.min(250 * earlier, 16 * SECOND),
  network: (earlier) => Math.min(250 * (earlier + 1), 16 * SECOND),
  http: (earlier) => doubling(5 * SECOND, 320 * SECOND, earlier),
  limit: (earlier) => doubling(MINUTE, 16 * MINUTE, earlier),
  // X often goes on counting a connection for a few seconds after it was cut.
  ghost: (earlier) => (earlier === 0 ? 5 * SECOND : doubling(MINUTE, 16 * MINUTE, earlier - 1)),
  minute: () => MINUTE,
  probe: () => 5 * MINUTE,
} satisfies Record<string, (earlier: number) => number>;

export function afterAttempt(pacing: Pacing, now: number): Pacing {
  return { ...pacing, attemptsAt: [...pacing.attemptsAt, now].slice(-ATTEMPTS_IN_WINDOW) };
}

/** The attempts made still count against X's limit. */
export function withoutBackOff({ attemptsAt }: Pacing): Pacing {
  return { ...FRESH_PACING, attemptsAt };
}

/** The old stream's fetcher gives way only briefly, so the waits that its stream earned start over. */
export function afterEndingOldStream(pacing: Pacing, now: number, scale = 1): Pacing {
  const notBefore = Math.min(pacing.notBefore, now + WAITS.ghost(0) * scale);
  return { ...pacing, streaks: { ...pacing.streaks, ghost: 0 }, notBefore };
}

/** After the clock has stepped back, the waits start again from now instead of growing by the step. */
export function withoutFuture(pacing: Pacing, now: number): Pacing {
  const { attemptsAt, notBefore, failingSince } = pacing;
  const stepMs = (attemptsAt.at(-1) ?? 0) - now;
  if (stepMs < SECOND) return pacing;
  return {
    ...pacing,
    attemptsAt: attemptsAt.map((at) => at - stepMs),
    notBefore: notBefore - stepMs,
    failingSince: failingSince && failingSince - stepMs,
  };
}

export function afterFailure(pacing: Pacing, failure: SourceError, now: number, scale = 1): Pacing {
  const schedule = SCHEDULES[failure.kind];
  const earlier = pacing.streaks[schedule] ?? 0;
  // A reset further off than a whole window can only come from a wrong clock.
  const resetAt = Math.min(failure.resetAt ?? 0, now + WINDOW_MS * scale);
  return {
    ...pacing,
    streaks: { ...pacing.streaks, [schedule]: earlier + 1 },
    notBefore: Math.max(now + WAITS[schedule](earlier) * scale, resetAt),
    trouble: failure.trouble,
    failingSince: pacing.failingSince ?? now,
  };
}

/**
 * The second half of X's allowance is spread over the window. Spent at the usual pace, it would be
 * gone after five minutes of an outage, and the fetcher locked out for the next ten.
 */
export function nextAttemptAt({ attemptsAt, notBefore }: Pacing, scale = 1): number {
  const half = ATTEMPTS_IN_WINDOW / 2;
  const leavesWindowAt = (back: number): number =>
    (attemptsAt.at(-back) ?? -Infinity) + (WINDOW_MS + SECOND) * scale;
  const spacedAt = (attemptsAt.at(-1) ?? 0) + (WINDOW_MS / half) * scale;
  const allowedAt = Math.min(spacedAt, leavesWindowAt(half));
  return Math.max(notBefore, allowedAt, leavesWindowAt(ATTEMPTS_IN_WINDOW));
}
