import type { Heartbeat, WorkerRecord } from './heartbeat.ts';
import type { Policy } from './policy.ts';
import type { Snapshot } from './snapshot.ts';
import { isWell, type Verdict } from './workers.ts';

export interface WorkerStatus extends Pick<WorkerRecord, 'id' | 'role' | 'host' | 'pid'> {
  state: Heartbeat['state'] | Exclude<Verdict['health'], 'well'> | 'silent';
  /** False for `silent`, `stalled`, `down` and `lost`. One that waits for X or an output is well. */
  well: boolean;
  /** What is wrong. Absent when nothing is. */
  detail?: string;
  /** Unknown until the first heartbeat, and for release 1.0.0. */
  version?: string;
  restarts: number;
  heartbeatAt?: number;
  /** The fetcher's last byte from X, and its next attempt to connect. */
  lastByteAt?: number;
  retryAt?: number;
}

/**
 * A worker is restarted only after a long silence, but must not look well that long. One that was
 * last heard before its host started another of its role has most likely been replaced.
 */
function isSilent({ record, heartbeat }: Verdict, snapshot: Snapshot, policy: Policy): boolean {
  const heardAt = heartbeat?.beatAt ?? record.beatAt;
  const replaced = snapshot.workers.some(
    ({ role, host, createdAt, id }) =>
      id !== record.id &&
      role === record.role &&
      host === record.host &&
      createdAt > Math.max(heardAt, record.beatAt) &&
      createdAt <= snapshot.at,
  );
  // A time ahead of the clock is from before the clock was set back.
  return (
    replaced ||
    Math.abs(snapshot.at - heardAt) > Math.max(policy.stallAfter / 3, 2 * policy.checkEvery)
  );
}

export function workerStatus(verdict: Verdict, snapshot: Snapshot, policy: Policy): WorkerStatus {
  const { record, heartbeat, health, reason } = verdict;
  const { id, role, host, pid, restarts } = record;
  const silent = isWell(verdict) && isSilent(verdict, snapshot, policy);
  const judged = health === 'well' ? (heartbeat?.state ?? 'starting') : health;
  const state = silent ? 'silent' : judged;
  const failure = Object.values(heartbeat?.outputs ?? {}).find((output) => output.failure)?.failure;
  const cause =
    reason ?? heartbeat?.holding?.reason ?? heartbeat?.trouble?.cause ?? failure?.message;
  return {
    id,
    role,
    host,
    pid,
    state,
    well: isWell(verdict) && !silent,
    detail: silent ? 'its heartbeat is overdue, so it may have ended' : cause,
    version: heartbeat?.version,
    restarts,
    heartbeatAt: heartbeat?.beatAt,
    lastByteAt: heartbeat?.lastByteAt,
    retryAt: heartbeat?.retryAt,
  };
}
