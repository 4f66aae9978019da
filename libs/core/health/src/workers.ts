import { duration, HOUR, SECOND } from '@amba/common';
import type { Order, Heartbeat, Restart, WorkerRecord } from './heartbeat.ts';
import type { Policy } from './policy.ts';
import type { Snapshot } from './snapshot.ts';

export interface Verdict {
  record: WorkerRecord;
  /** The heartbeat of the worker's current process, once there is one. */
  heartbeat?: Heartbeat;
  /** `lost`: its supervisor is silent too, so no order can reach it. `down`: between processes. */
  health: 'well' | 'quiet' | 'stalled' | 'down' | 'lost';
  reason?: string;
  order?: Order;
  /** Why restarting is not helping. */
  escalation?: string;
  /** The worker is gone for good, and another does its job. */
  forget?: boolean;
}

/** A quiet fetcher still does its job, and what it reports is current. */
export function isWell({ health }: Verdict): boolean {
  return health === 'well' || health === 'quiet';
}

const LONGEST_QUIET_WAIT_MS = 12 * HOUR;

/**
 * Judges every worker. Nothing before `watchingSince` is held against one: while Redis was away,
 * or the judge itself stood still, heartbeats could not be seen.
 */
export function judgeWorkers(snapshot: Snapshot, policy: Policy, watchingSince = 0): Verdict[] {
  const verdicts = snapshot.workers.map((record) => judge(record, snapshot, policy, watchingSince));
  return verdicts.map((verdict) => {
    if (verdict.health !== 'lost') return verdict;
    const { role, beatAt } = verdict.record;
    const longGone = snapshot.at - beatAt > policy.forgetAfter;
    const forget = verdicts.some(
      ({ record, health }) =>
        record.role === role && health !== 'lost' && (longGone || record.createdAt > beatAt),
    );
    return { ...verdict, forget };
  });
}

function judge(
  record: WorkerRecord,
  snapshot: Snapshot,
  policy: Policy,
  watchingSince: number,
): Verdict {
  const now = snapshot.at;
  const heartbeat = snapshot.heartbeats.find(
    ({ id, pid }) => id === record.id && pid === record.pid,
  );
  const worker = { record, heartbeat };
  // A time far ahead was taken before the clock stepped back, and shows no sign of life since.
  const past = (at: number): number => (at > now + policy.stallAfter ? watchingSince : at);
  const silentMs = now - Math.max(past(heartbeat?.beatAt ?? record.startedAt), watchingSince);
  const unsupervisedMs = now - past(record.beatAt);
  const silent = silentMs > policy.stallAfter;
  if (silent && unsupervisedMs > policy.stallAfter / 2) {
    const reason = `it and its supervisor have been silent for ${duration(unsupervisedMs)}`;
    return { ...worker, health: 'lost', reason };
  }

  const failures = failuresIn(record.history, policy, now);
  const spent = failures.length >= policy.maxRestarts;
  const last = failures.at(-1);
  const overBudget = spent
    ? `it has failed ${failures.length} times in ${duration(policy.restartWindow)}`
    : undefined;
  if (record.pid === null) {
    return { ...worker, health: 'down', reason: last?.reason, escalation: overBudget };
  }

  const reason = silent
    ? `it sent no heartbeat for ${duration(silentMs)}`
    : heartbeat && stallOf(heartbeat, snapshot, policy, watchingSince);
  if (!reason) return { ...worker, ...quietOf(record, heartbeat, snapshot, policy) };

  const resting = spent && Math.abs(now - (last?.at ?? 0)) < policy.slowRestartEvery;
  const survivedOrder = silentMs > 2 * policy.stallAfter + policy.killAfter;
  const helpless = (last && !heartbeat) || survivedOrder;
  return {
    ...worker,
    health: 'stalled',
    reason,
    order: resting ? undefined : { pid: record.pid, kind: 'stall', reason },
    escalation: overBudget ?? (helpless ? 'a restart did not bring it back' : undefined),
  };
}

function stallOf(
  heartbeat: Heartbeat,
  snapshot: Snapshot,
  policy: Policy,
  watchingSince: number,
): string | undefined {
  if (heartbeat.stuck) return 'it beats, but its loop is stuck';
  for (const { name, backlog } of snapshot.outputs) {
    const output = heartbeat.outputs?.[name];
    if (!output || output.failure || backlog === 0) continue;
    const stillMs = heartbeat.beatAt - Math.max(output.progressAt, watchingSince);
    if (stillMs > policy.noProgressAfter) {
      return `it made no progress on ${name} for ${duration(stillMs)} while tweets waited`;
    }
  }
  return undefined;
}

/** A stream can go stale while its keep-alives go on. Each fruitless restart doubles the next wait. */
function quietOf(
  record: WorkerRecord,
  heartbeat: Heartbeat | undefined,
  { at: now, lastTweetAt = 0 }: Snapshot,
  policy: Policy,
): Pick<Verdict, 'health' | 'reason' | 'order'> {
  // Tweets that wait in the fetcher for Redis are not silence.
  if (heartbeat?.state !== 'streaming' || heartbeat.holding) return { health: 'well' };
  const tries = record.history.filter(
    ({ kind, at }) => kind === 'quiet' && at > lastTweetAt,
  ).length;
  const tweetAt = lastTweetAt > now + policy.stallAfter ? 0 : lastTweetAt;
  // Up to the last byte, since a fetcher that has just woken has not been listening.
  const heardAt = Math.min(heartbeat.lastByteAt ?? now, heartbeat.beatAt);
  const quietMs = heardAt - Math.max(tweetAt, heartbeat.listeningSince ?? now);
  if (tries === 0 && quietMs < policy.quietAfter) return { health: 'well' };
  const reason = `X sends keep-alives, but no tweet for ${duration(lastTweetAt ? now - lastTweetAt : quietMs)}`;
  const due = quietMs >= Math.min(policy.quietAfter * 2 ** tries, LONGEST_QUIET_WAIT_MS);
  return {
    health: 'quiet',
    reason,
    order: due ? { pid: record.pid, kind: 'quiet', reason } : undefined,
  };
}

/** The restarts that count against a worker's budget. */
export function failuresIn(history: Restart[], policy: Policy, now: number): Restart[] {
  return history.filter(
    ({ kind, at }) =>
      (kind === 'crash' || kind === 'stall') && Math.abs(now - at) < policy.restartWindow,
  );
}

/** How long a supervisor waits after a crash, which is the last entry of `history`. */
export function waitAfterCrashMs(history: Restart[], policy: Policy, now: number): number {
  const failures = failuresIn(history, policy, now).length;
  if (failures > policy.maxRestarts) return policy.slowRestartEvery;
  return Math.min((failures - 1) * SECOND, policy.slowRestartEvery);
}
