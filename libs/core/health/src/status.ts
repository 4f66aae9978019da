import type { Config } from '@amba/config';
import type { OutputState, Received, Report, Restart, Role } from '@amba/redis';
import { openGap, viewGap, type GapView } from './gaps.ts';
import type { Observation } from './observe.ts';
import {
  collectionProblems,
  dataProblems,
  outputProblems,
  redisProblems,
  usageProblems,
} from './pipeline-problems.ts';
import type { Problem } from './problem.ts';
import { viewUsage, type UsageView } from '@amba/spending';
import { workerProblems } from './worker-problems.ts';
import { isWell, type Verdict } from './workers.ts';

export interface WorkerStatus {
  id: string;
  role: Role;
  host: string;
  pid: number | null;
  state: Report['state'] | Exclude<Verdict['health'], 'well'>;
  /** False for `stalled`, `down` and `lost`. A worker that waits for X or an output is well. */
  well: boolean;
  detail?: string;
  restarts: number;
  heartbeatAt?: number;
  /** The fetcher's last byte from X, and its next attempt to connect. */
  lastByteAt?: number;
  retryAt?: number;
}

export interface OutputStatus {
  name: string;
  state: 'up' | 'failing' | 'unserved';
  detail?: string;
  backlog: number;
  waitingSince?: number;
  delivered: number;
  repeats: number;
  skipped: number;
  lost: number;
  lastDeliveryAt?: number;
}

/** What `status --json`, the page and the metrics show. Instants are Unix milliseconds. */
export interface Status {
  healthy: boolean;
  at: number;
  problems: Problem[];
  workers: WorkerStatus[];
  /** The largest backlog of any output. */
  backlog: number;
  /** Records written, summed over the outputs. */
  delivered: number;
  outputs: OutputStatus[];
  lastTweetAt?: number;
  /** From the posting of the last live tweet to its receipt. */
  delayMs?: number;
  received: Received;
  budget: Config['budget'];
  usage?: UsageView;
  /** Live tweets by the tag of the rule that they matched. */
  matches: Record<string, number>;
  /** Lines that were not tweets, by kind. */
  notices: Record<string, number>;
  deadLetters: number;
  cutLines: number;
  gapCount: number;
  /** The latest gaps and restarts, newest first. */
  gaps: GapView[];
  restarts: (Restart & { id: string })[];
  redis: { usedBytes: number; limitBytes: number };
}

export function statusOf(
  observation: Observation,
  verdicts: Verdict[],
  { monitor: policy, budget }: Pick<Config, 'monitor' | 'budget'>,
): Status {
  const { snapshot, server } = observation;
  const { at, outputs, backlog, lastTweetAt, received, deadLetters, cutLines, gapCount } = snapshot;
  // The last words of a worker that is gone say nothing about the present.
  const speaking = verdicts.filter(isWell);
  const reports = speaking.flatMap(({ report }) => report ?? []);
  const usage = observation.usage && viewUsage(observation.usage);
  const currentUsage = usage && usage.resetAt > at ? usage : undefined;
  const problems = [
    ...workerProblems(snapshot, verdicts, policy),
    ...speaking.flatMap((verdict) => collectionProblems(snapshot, verdict, policy)),
    ...outputs.flatMap((output) => outputProblems(output, reports, policy, at)),
    ...redisProblems(server, reports, policy),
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
    outputs: outputs.map((output) => outputStatus(output, reports)),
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
    restarts: snapshot.slots
      .flatMap(({ id, history }) => history.map((restart) => ({ id, ...restart })))
      .sort((a, b) => b.at - a.at)
      .slice(0, 20),
    redis: { usedBytes: server.usedBytes, limitBytes: server.limitBytes },
  };
}

function workerStatus(verdict: Verdict): WorkerStatus {
  const { slot, report, health, reason } = verdict;
  const { id, role, host, pid, restarts } = slot;
  const failure = Object.values(report?.outputs ?? {}).find((output) => output.failure)?.failure;
  return {
    id,
    role,
    host,
    pid,
    state: health === 'well' ? (report?.state ?? 'starting') : health,
    well: isWell(verdict),
    detail: reason ?? report?.holding?.reason ?? report?.trouble?.cause ?? failure?.message,
    restarts,
    heartbeatAt: report?.beatAt,
    lastByteAt: report?.lastByteAt,
    retryAt: report?.retryAt,
  };
}

function outputStatus({ counts, ...output }: OutputState, reports: Report[]): OutputStatus {
  const serving = reports.flatMap((report) => report.outputs?.[output.name] ?? []);
  const detail = serving.find(({ failure }) => failure)?.failure?.message;
  const { delivered = 0, repeats = 0, skipped = 0, lost = 0, lastDeliveryAt } = counts;
  const state = detail ? 'failing' : serving.length > 0 ? 'up' : 'unserved';
  return { ...output, state, detail, delivered, repeats, skipped, lost, lastDeliveryAt };
}

/** Every output counts every line, so the one that has come furthest is taken. */
function countsUnder(prefix: string, outputs: OutputState[]): Record<string, number> {
  const entries = outputs
    .flatMap(({ counts }) => Object.entries(counts))
    .filter(([field]) => field.startsWith(prefix))
    .sort(([, a], [, b]) => a - b);
  return Object.fromEntries(entries.map(([field, count]) => [field.slice(prefix.length), count]));
}
