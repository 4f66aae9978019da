import { MINUTE, SECOND } from '@amba/common';
import type { SourceError, Trouble } from '@amba/ports';
import {
  afterAttempt,
  afterEndingOldStream,
  afterFailure,
  nextAttemptAt,
  withoutBackOff,
  withoutFuture,
  type Pacing,
} from './pacing.ts';

/** A connection has proved itself after this long. A 200 that closes at once proves nothing. */
const STABLE_AFTER_MS = MINUTE;

/** Longer than a spare needs to end the old stream and open its own. */
const YIELD_MS = 30 * SECOND;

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
  /** The fetcher before this one was cut off or killed, and the source may still count its stream. */
  mayHaveOldStream?: boolean;
  /** When its connection ended while it could not renew its lease. */
  yieldedAt?: number;
}

export type FetcherEvent =
  | { type: 'lease-won'; pacing: Pacing; coveredUntil?: number; mayHaveOldStream?: boolean }
  | { type: 'old-stream-ended' }
  | { type: 'lease-lost' }
  | { type: 'rules-added' }
  /** Comes again and again while there is no connection. */
  | { type: 'checked'; obstacle?: Trouble; leaseLapsed?: boolean }
  | { type: 'read'; coveredUntil?: number }
  | { type: 'ended'; failure?: SourceError; leaseLapsed?: boolean };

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
    case 'lease-won': {
      const { type, ...inherited } = event;
      return { phase: { state: 'ready' }, ...inherited };
    }
    case 'old-stream-ended':
      return {
        ...before,
        mayHaveOldStream: false,
        pacing: afterEndingOldStream(pacing, now, timing.timeScale),
      };
    case 'lease-lost':
      return { ...before, phase: { state: 'standby' } };
    case 'rules-added':
      return pacing.trouble?.kind === 'no-rules'
        ? { ...before, pacing: withoutBackOff(pacing) }
        : before;
    case 'checked':
      return afterCheck(before, event, now, timing);
    case 'read':
      return afterRead(
        { ...before, coveredUntil: event.coveredUntil ?? before.coveredUntil },
        now,
        timing,
      );
    case 'ended': {
      const { failure, leaseLapsed } = event;
      // With the lease unconfirmed, an open stream shows that a spare has taken over.
      if (leaseLapsed && failure?.kind === 'connection-limit')
        return { ...before, phase: { state: 'standby' } };
      return {
        ...before,
        phase: { state: 'ready' },
        pacing: failure ? afterFailure(pacing, failure, now, timing.timeScale) : pacing,
        yieldedAt: leaseLapsed && phase.state === 'streaming' ? now : undefined,
      };
    }
  }
}

function afterRead(before: FetcherState, now: number, timing: Timing): FetcherState {
  const { phase, pacing } = before;
  const unbroken = Math.abs(now - (before.lastByteAt ?? -Infinity)) <= 2 * timing.silenceLimit;
  const heard = {
    ...before,
    lastByteAt: now,
    listeningSince: unbroken ? before.listeningSince : now,
  };
  if (phase.state !== 'streaming') {
    const connected = { pacing: { ...pacing, trouble: undefined }, mayHaveOldStream: false };
    return { ...heard, ...connected, phase: { state: 'streaming', connectedAt: now } };
  }
  const stable = Math.abs(now - phase.connectedAt) >= STABLE_AFTER_MS * timing.timeScale;
  return stable && pacing.failingSince !== undefined
    ? { ...heard, pacing: withoutBackOff(pacing) }
    : heard;
}

function afterCheck(
  before: FetcherState,
  { obstacle, leaseLapsed }: { obstacle?: Trouble; leaseLapsed?: boolean },
  now: number,
  timing: Timing,
): FetcherState {
  if (obstacle) {
    const state = obstacle.kind === 'no-rules' ? 'blocked' : 'paused';
    // A gap that the budget made is not bought back by backfill.
    const coveredUntil = obstacle.kind === 'budget' ? undefined : before.coveredUntil;
    return { ...before, phase: { state, trouble: obstacle }, coveredUntil };
  }
  const pacing = withoutFuture(before.pacing, now);
  const { trouble } = pacing;
  const yieldsUntil =
    leaseLapsed && before.yieldedAt ? before.yieldedAt + YIELD_MS * timing.timeScale : 0;
  const retryAt = Math.max(nextAttemptAt(pacing, timing.timeScale), yieldsUntil);
  if (retryAt <= now) {
    return {
      ...before,
      phase: { state: 'connecting', trouble },
      pacing: afterAttempt(pacing, now),
    };
  }
  const state = trouble?.blocking ? 'blocked' : 'backing-off';
  return { ...before, phase: { state, trouble, retryAt }, pacing };
}
