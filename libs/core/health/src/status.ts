import { viewGap, type GapView } from '@amba/gaps';
import { COLLECTION } from '@amba/ports';
import {
  viewBudgets,
  viewUsage,
  type Budget,
  type BudgetView,
  type UsageView,
} from '@amba/spending';
import { agreementProblems } from './agreement.ts';
import { collectionProblems } from './collection-problems.ts';
import { deletionProblems } from './deletion-problems.ts';
import { diskProblems } from './disk.ts';
import type { Heartbeat, WorkerRestart } from './heartbeat.ts';
import { dataProblems, outputProblems, redisProblems } from './pipeline-problems.ts';
import type { Policy } from './policy.ts';
import type { Problem } from './problem.ts';
import { pointsOf, rateSince } from './rates.ts';
import { ruleProblems } from './rule-problems.ts';
import type { Observation, OutputState, Snapshot } from './snapshot.ts';
import { budgetProblems, usageProblems } from './spending-problems.ts';
import { handoverProblems, workerProblems } from './worker-problems.ts';
import { workerStatus, type WorkerStatus } from './worker-status.ts';
import { isWell, type Verdict } from './workers.ts';

/** In looks of the monitor, which makes them 16 seconds and 10 minutes by default. */
const CURRENT_RATE_LOOKS = 8;
const RECENT_RATE_LOOKS = 300;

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
  /** Tweets are being collected and delivered, and no alarm is open. */
  healthy: boolean;
  at: number;
  problems: Problem[];
  workers: WorkerStatus[];
  /** Tweets arriving a second. 0 without a connection, and unknown until a monitor has measured it. */
  tweetsPerSecond?: number;
  /** Records written, summed over the outputs. */
  delivered: number;
  outputs: OutputStatus[];
  /** It is left out of `outputs` and `delivered`, and counts lines. */
  collection?: OutputStatus;
  /** From the posting of the last live tweet to its receipt. */
  delayMs?: number;
  budget: Budget;
  budgets: BudgetView[];
  usage?: UsageView;
  /** Live tweets by the tag of the rule that they matched. */
  matches: Record<string, number>;
  /** Lines that were not tweets, by kind. */
  notices: Record<string, number>;
  /** The latest gaps and restarts, newest first. */
  gaps: GapView[];
  restarts: WorkerRestart[];
  redis: { usedBytes?: number; limitBytes: number };
}

export function statusOf(
  observation: Observation,
  verdicts: Verdict[],
  { monitor: policy, budget }: { monitor: Policy; budget: Budget },
): Status {
  const { snapshot, server, samples = [] } = observation;
  const { at, outputs, backlog, lastTweetAt, received, deadLetters, cutLines, gapCount } = snapshot;
  // The last heartbeat of a stalled or dead worker is out of date, so it is not used.
  const alive = verdicts.filter(isWell);
  const heartbeats = alive.flatMap(({ heartbeat }) => heartbeat ?? []);
  const workers = verdicts
    .filter(({ forget }) => !forget)
    .map((verdict) => workerStatus(verdict, snapshot, policy));
  // A silent worker's problems still count, but it is not taken to be doing its job.
  const heard = alive.filter(({ record }) =>
    workers.some(({ id, well }) => id === record.id && well),
  );
  const current = heard.flatMap(({ heartbeat }) => heartbeat ?? []);
  const streaming = current.some(({ state }) => state === 'streaming');
  const points = pointsOf(samples);
  const recentRate = rateSince(points, at - RECENT_RATE_LOOKS * policy.checkEvery);
  const budgets = viewBudgets(budget, received, at, recentRate);
  const usage = observation.usage && viewUsage(observation.usage, recentRate, budgets);
  const currentUsage = usage && usage.resetAt > at ? usage : undefined;
  const problems = [
    ...workerProblems(snapshot, verdicts, policy),
    ...agreementProblems(verdicts, policy),
    ...alive.flatMap((verdict) => collectionProblems(snapshot, verdict, policy)),
    ...handoverProblems(workers, alive, at),
    ...outputs.flatMap((output) => outputProblems(output, heartbeats, policy, at)),
    ...redisProblems(server, heartbeats, policy),
    ...heartbeats.flatMap((heartbeat) => ruleProblems(heartbeat, at)),
    ...dataProblems(snapshot),
    ...heartbeats.flatMap(({ disk }) => diskProblems(disk)),
    ...heartbeats.flatMap(({ deletions }) => deletionProblems(deletions)),
    ...usageProblems(currentUsage, policy, at),
    ...budgets.flatMap((view) => budgetProblems(view, policy, at)),
  ];
  const configured = outputs.filter(({ name }) => name !== COLLECTION);
  const collection = outputs.find(({ name }) => name === COLLECTION);
  const gaps = snapshot.recentGaps.map((gap) => viewGap(gap, at));
  return {
    healthy: !problems.some(({ level, over }) => level === 'alarm' && !over),
    at,
    // Several workers can report the same problem.
    problems: [...new Map(problems.map((problem) => [problem.key, problem])).values()],
    workers,
    backlog,
    tweetsPerSecond: streaming ? rateSince(points, at - CURRENT_RATE_LOOKS * policy.checkEvery) : 0,
    delivered: configured.reduce((sum, { counts }) => sum + (counts.delivered ?? 0), 0),
    outputs: configured.map((output) => outputStatus(output, current)),
    collection: collection && outputStatus(collection, current),
    lastTweetAt,
    delayMs: configured.toSorted((a, b) => a.backlog - b.backlog)[0]?.counts.delayMs,
    received,
    budget,
    budgets,
    usage: currentUsage,
    matches: countsUnder('rule:', outputs),
    notices: countsUnder('notice:', outputs),
    deadLetters,
    cutLines,
    gapCount,
    gaps: [...gaps, ...openGap(snapshot, heard)].reverse(),
    restarts: restartsOf(observation),
    redis: { usedBytes: server.usedBytes, limitBytes: server.limitBytes },
  };
}

function restartsOf({ snapshot, pastRestarts = [] }: Observation): WorkerRestart[] {
  const present = snapshot.workers.flatMap(({ id, history }) =>
    history.map((restart) => ({ id, ...restart })),
  );
  // A worker that was given up and came back is in both lists.
  const all = new Map([...pastRestarts, ...present].map((one) => [`${one.id} ${one.at}`, one]));
  return [...all.values()].sort((a, b) => b.at - a.at).slice(0, 20);
}

function outputStatus({ counts, ...output }: OutputState, heartbeats: Heartbeat[]): OutputStatus {
  const serving = heartbeats.flatMap((heartbeat) => heartbeat.outputs?.[output.name] ?? []);
  const failure = serving.find(({ failure }) => failure)?.failure?.message;
  const { delivered = 0, repeats = 0, skipped = 0, lost = 0, lastDeliveryAt } = counts;
  const state = failure ? 'failing' : serving.length > 0 ? 'up' : 'unserved';
  const detail = state === 'unserved' ? 'no running parser writes to it' : failure;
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
export function openGap({ coverage }: Pick<Snapshot, 'coverage'>, verdicts: Verdict[]): GapView[] {
  const connected = verdicts
    .filter(isWell)
    .some(({ heartbeat }) => heartbeat?.state === 'streaming');
  if (connected || coverage.until === undefined) return [];
  const cause = coverage.cause ?? 'the fetcher is not running';
  const why = 'there is no connection yet';
  const startAt = coverage.until;
  return [
    {
      id: null,
      startAt,
      endAt: null,
      cause,
      state: 'open',
      why,
      found: 0,
      recovered: 0,
      fillable: false,
    },
  ];
}
