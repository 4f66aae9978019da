import { MINUTE } from '@amba/common';
import type { SourceError, Trouble } from '@amba/ports';
import {
  afterAttempt,
  afterFailure,
  nextAttemptAt,
  withoutBackOff,
  type Pacing,
} from './pacing.ts';

/** A connection has proved itself after this long. A 200 that closes at once proves nothing. */
const STABLE_AFTER_MS = MINUTE;

export type Phase =
  /** It does not have the lease: it has not asked yet, or another fetcher holds it. */
  | { state: 'starting' | 'standby' }
  /** It has the lease and no connection, and has yet to see what stands in the way. */
  | { state: 'ready' }
  | { state: 'paused' | 'blocked' | 'backing-off'; trouble?: Trouble; retryAt?: number }
  /** The last trouble stays on show, so that a probe does not look like a recovery. */
  | { state: 'connecting'; trouble?: Trouble }
  | { state: 'streaming'; connectedAt: number };

/** All that the fetcher knows about its connection. */
export interface FetcherState {
  phase: Phase;
  pacing: Pacing;
  lastByteAt?: number;
  /** Since when it has been connected, but for brief reconnections. */
  listeningSince?: number;
  /** From where the source may be asked to send again. */
  coveredUntil?: number;
}

export type FetcherEvent =
  | { type: 'lease-won'; pacing: Pacing; coveredUntil?: number }
  | { type: 'lease-lost' }
  | { type: 'rules-added' }
  /** Comes again and again while there is no connection. */
  | { type: 'checked'; obstacle?: Trouble }
  | { type: 'read'; coveredUntil?: number }
  | { type: 'ended'; failure?: SourceError };

export interface Timing {
  silenceLimit: number;
  timeScale: number;
}

export function hasLease({ phase }: FetcherState): boolean {
  return phase.state !== 'starting' && phase.state !== 'standby';
}

/** The fetcher's state machine. It does nothing: the loop acts on the phase that comes out. */
export function next(
  before: FetcherState,
  event: FetcherEvent,
  now: number,
  timing: Timing,
): FetcherState {
  const { phase, pacing } = before;
  // A connection can end after its lease is lost, and must then change nothing.
  if (!hasLease(before) && event.type !== 'lease-won' && event.type !== 'lease-lost') return before;
  switch (event.type) {
    case 'lease-won':
      return { phase: { state: 'ready' }, pacing: event.pacing, coveredUntil: event.coveredUntil };
    case 'lease-lost':
      return { ...before, phase: { state: 'standby' } };
    case 'rules-added':
      return pacing.trouble?.kind === 'no-rules'
        ? { ...before, pacing: withoutBackOff(pacing) }
        : before;
    case 'checked':
      return afterCheck(before, event.obstacle, now, timing);
    case 'read': {
      const heard = {
        ...before,
        lastByteAt: now,
        coveredUntil: event.coveredUntil ?? before.coveredUntil,
      };
      if (phase.state === 'streaming') {
        const stable = now - phase.connectedAt >= STABLE_AFTER_MS * timing.timeScale;
        const mustReset = stable && pacing.failingSince !== undefined;
        return mustReset ? { ...heard, pacing: withoutBackOff(pacing) } : heard;
      }
      const unbroken = now - (before.lastByteAt ?? -Infinity) <= 2 * timing.silenceLimit;
      return {
        ...heard,
        phase: { state: 'streaming', connectedAt: now },
        pacing: { ...pacing, trouble: undefined },
        listeningSince: unbroken ? before.listeningSince : now,
      };
    }
    case 'ended': {
      const paced = event.failure
        ? afterFailure(pacing, event.failure, now, timing.timeScale)
        : pacing;
      return { ...before, phase: { state: 'ready' }, pacing: paced };
    }
  }
}

function afterCheck(
  before: FetcherState,
  obstacle: Trouble | undefined,
  now: number,
  timing: Timing,
): FetcherState {
  if (obstacle) {
    const state = obstacle.kind === 'no-rules' ? 'blocked' : 'paused';
    // A gap that the budget made is not bought back by backfill.
    const coveredUntil = obstacle.kind === 'budget' ? undefined : before.coveredUntil;
    return { ...before, phase: { state, trouble: obstacle }, coveredUntil };
  }
  const { trouble } = before.pacing;
  const retryAt = nextAttemptAt(before.pacing, timing.timeScale);
  if (retryAt > now) {
    return {
      ...before,
      phase: { state: trouble?.blocking ? 'blocked' : 'backing-off', trouble, retryAt },
    };
  }
  return {
    ...before,
    phase: { state: 'connecting', trouble },
    pacing: afterAttempt(before.pacing, now),
  };
}
