import { viewGap, type GapView } from '@amba/gaps';
import { viewUsage, type Budget, type UsageView } from '@amba/spending';
import type { Heartbeat, Restart, WorkerRecord } from './heartbeat.ts';
import {
  collectionProblems,
  dataProblems,
  outputProblems,
  redisProblems,
  usageProblems,
} from './pipeline-problems.ts';
import type { Policy } from './policy.ts';
import type { Problem } from './problem.ts';
import type { Observation, OutputState, Snapshot } from './snapshot.ts';
import { workerProblems } from './worker-problems.ts';
import { isWell, type Verdict } from './workers.ts';

export interface WorkerStatus extends Pick<WorkerRecord, 'id' | 'role' | 'host' | 'pid'> {
  state: Heartbeat['state'] | Exclude<Verdict['health'], 'well'>;
  /** False for `stalled`, `down` and `lost`. A worker that waits for X or an output is well. */
  well: boolean;
  detail?: string;
  restarts: number;
  heartbeatAt?: number;
  /** The fetcher's last byte from X, and its next attempt to connect. */
  lastByteAt?: number;
  retryAt?: number;
}

export interface OutputStatus extends Omit<OutputState, 'counts'> {
  state: 'up' | 'failing' | 'unserved';
  /** Unknown while no parser serves the output. */
  delivery?: 'exactly-once' | 'at-least-once';
  detail?: string;
  delivered: number;
  repeats: number;
  skipped: number;
  lost: number;
  lastDeliveryAt?: number;
}

type Totals = 'backlog' | 'received' | 'lastTweetAt' | 'deadLetters' | 'cutLines' | 'gapCount';

/** What `status --json`, the page and the metrics show. Instants are Unix milliseconds. */
export interface Status extends Pick<Snapshot, Totals> {
  healthy: boolean;
  at: number;
  problems: Problem[];
  workers: WorkerStatus[];
  /** Records written, summed over the outputs. */
  delivered: number;
  outputs: OutputStatus[];
  /** From the posting of the last live tweet to its receipt. */
  delayMs?: number;
  budget: Budget;
  usage?: UsageView;
  /** Live tweets by the tag of the rule that they matched. */
  matches: Record<string, number>;
  /** Lines that were not tweets, by kind. */
  notices: Record<string, number>;
  /** The latest gaps and restarts, newest first. */
  gaps: GapView[];
  restarts: (Restart & { id: string })[];
  redis: { usedBytes: number; limitBytes: number };
}

export function statusOf(
  observation: Observation,
  verdicts: Verdict[],
  { monitor: policy, budget }: { monitor: Policy; budget: Budget },
): Status {
  const { snapshot, server } = observation;
  const { at, outputs, backlog, lastTweetAt, received, deadLetters, cutLines, gapCount } = snapshot;
  // The last heartbeat of a stalled or dead worker is out of date, so it is not used.
  const alive = verdicts.filter(isWell);
  const heartbeats = alive.flatMap(({ heartbeat }) => heartbeat ?? []);
  const usage = observation.usage && viewUsage(observation.usage);
  const currentUsage = usage && usage.resetAt > at ? usage : undefined;
  const problems = [
    ...workerProblems(snapshot, verdicts, policy),
    ...alive.flatMap((verdict) => collectionProblems(snapshot, verdict, policy)),
    ...outputs.flatMap((output) => outputProblems(output, heartbeats, policy, at)),
    ...redisProblems(server, heartbeats, policy),
    ...dataProblems(snapshot),
    ...usageProblems(currentUsage, policy),
  ];
  const gaps = snapshot.recentGaps.map((gap) => viewGap(gap, at));
  return {
    healthy: !problems.some(({ level, over }) => level === 'alarm' && !over),
    at,
    // Several workers can report the same problem.
    problems: [...new Map(problems.map((problem) => [problem.key, problem])).values()],
    workers: verdicts.filter(({ forget }) => !forget).map(workerStatus),
    backlog,
    delivered: outputs.reduce((sum, { counts }) => sum + (counts.delivered ?? 0), 0),
    outputs: outputs.map((output) => outputStatus(output, heartbeats)),
    lastTweetAt,
    delayMs: outputs.toSorted((a, b) => a.backlog - b.backlog)[0]?.counts.delayMs,
    received,
    budget,
    usage: currentUsage,
    matches: countsUnder('rule:', outputs),
    notices: countsUnder('notice:', outputs),
    deadLetters,
    cutLines,
    gapCount,
    gaps: [...gaps, ...openGap(snapshot, verdicts)].reverse(),
    restarts: snapshot.workers
      .flatMap(({ id, history }) => history.map((restart) => ({ id, ...restart })))
      .sort((a, b) => b.at - a.at)
      .slice(0, 20),
    redis: { usedBytes: server.usedBytes, limitBytes: server.limitBytes },
  };
}

function workerStatus(verdict: Verdict): WorkerStatus {
  const { record, heartbeat, health, reason } = verdict;
  const { id, role, host, pid, restarts } = record;
  const failure = Object.values(heartbeat?.outputs ?? {}).find((output) => output.failure)?.failure;
  return {
    id,
    role,
    host,
    pid,
    state: health === 'well' ? (heartbeat?.state ?? 'starting') : health,
    well: isWell(verdict),
    detail: reason ?? heartbeat?.holding?.reason ?? heartbeat?.trouble?.cause ?? failure?.message,
    restarts,
    heartbeatAt: heartbeat?.beatAt,
    lastByteAt: heartbeat?.lastByteAt,
    retryAt: heartbeat?.retryAt,
  };
}

function outputStatus({ counts, ...output }: OutputState, heartbeats: Heartbeat[]): OutputStatus {
  const serving = heartbeats.flatMap((heartbeat) => heartbeat.outputs?.[output.name] ?? []);
  const detail = serving.find(({ failure }) => failure)?.failure?.message;
  const { delivered = 0, repeats = 0, skipped = 0, lost = 0, lastDeliveryAt } = counts;
  const state = detail ? 'failing' : serving.length > 0 ? 'up' : 'unserved';
  const guarantee = serving.some(({ atLeastOnce }) => atLeastOnce)
    ? 'at-least-once'
    : 'exactly-once';
  const delivery = serving.length > 0 ? guarantee : undefined;
  return { ...output, state, delivery, detail, delivered, repeats, skipped, lost, lastDeliveryAt };
}

/** Every output counts every line, so the one that has come furthest is taken. */
function countsUnder(prefix: string, outputs: OutputState[]): Record<string, number> {
  const entries = outputs
    .flatMap(({ counts }) => Object.entries(counts))
    .filter(([field]) => field.startsWith(prefix))
    .sort(([, a], [, b]) => a - b);
  return Object.fromEntries(entries.map(([field, count]) => [field.slice(prefix.length), count]));
}

/** The gap that has begun and not ended, if no fetcher is connected. */
export function openGap({ coverage }: Snapshot, verdicts: Verdict[]): GapView[] {
  const connected = verdicts
    .filter(isWell)
    .some(({ heartbeat }) => heartbeat?.state === 'streaming');
  if (connected || coverage.until === undefined) return [];
  const cause = coverage.cause ?? 'the fetcher is not running';
  const why = 'there is no connection yet';
  const startAt = coverage.until;
  return [{ id: null, startAt, endAt: null, cause, state: 'open', why, found: 0, fillable: false }];
}
