import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeError } from '@amba/common';
import { windowEnd } from '@amba/gaps';
import { listDeadLetters, readAllGaps, readDeadLetters, withRedis } from '@amba/redis';
import type { Connection } from '@amba/redis';
import { until } from '@amba/testing';
import { parse, Reading, type Line } from './evidence.ts';
import { Stuck } from './recovery.ts';
import { Rig, type RigOptions } from './rig.ts';
import { Rounds, type Played } from './rounds.ts';
import type { Round } from './schedule.ts';
import { OUTPUTS, TIME_SCALE } from './settings.ts';
import { judge, type Evidence, type Verdict } from './verdict.ts';

/** So that a broken guarantee ends a long run soon after it was broken. */
const FAULTS_BETWEEN_VERDICTS = 60;

export interface Plan extends RigOptions {
  rounds: Iterable<Round>;
  /** The run ends with the round in which this many faults have struck. */
  faults: number;
  tweetsPerSecond: number;
  /** Whether a run that fails leaves its files behind. */
  keepEvidence?: boolean;
  signal: AbortSignal;
  onRound?(played: Played, faultsSoFar: number): void;
}

export interface Result extends Verdict {
  played: Played[];
  /** Events that were sent to Kafka more than once. */
  resent: number;
  /** How often a parser took over another's entries. */
  takeovers: number;
  /** All that the workers and their supervisors printed. */
  log: string;
  keptIn?: string;
}

export async function runChaos(plan: Plan): Promise<Result> {
  const rig = new Rig(plan);
  try {
    await rig.start();
    const rounds = new Rounds(rig, plan.signal);
    const failure = await playOut(plan, rig, rounds).catch((error: unknown) => {
      plan.signal.throwIfAborted();
      return `${error instanceof Stuck ? 'no recovery' : 'the suite failed'}: ${describeError(error)}`;
    });
    await rig.x.setRate(0);
    const status = await rig.pipeline.status().catch(describeError);
    // From the very start again: a later fault may have destroyed what was there when it was read.
    const evidence = await gatherEvidence(rig, rounds, new Reading(rig));
    if (failure) evidence.mishaps.unshift(failure);
    const log = readFileSync(rig.logFile, 'utf8');
    const result: Result = {
      ...judge(evidence),
      played: rounds.played,
      resent: rig.traffic.resent,
      takeovers: log.split('took over from a lost parser').length - 1,
      log,
    };
    if (result.broken.length > 0 && plan.keepEvidence) {
      const { connections, rules } = await rig.x.stats();
      const { broken, played } = result;
      const { gaps, posted } = evidence;
      const facts = { broken, played, status, gaps, rules, connections, posted };
      result.keptIn = await rig.keep();
      writeFileSync(join(result.keptIn, 'run.json'), JSON.stringify(facts, null, 1));
    }
    return result;
  } finally {
    await rig.stop();
  }
}

/** Ends early when a guarantee is broken, and then says so. */
async function playOut(plan: Plan, rig: Rig, rounds: Rounds): Promise<string | undefined> {
  const { recovery } = rounds;
  const resume = (): Promise<unknown> =>
    rig.x.setRate(plan.tweetsPerSecond).then(() => recovery.recover());
  // Tweets from before the very first connection belong to no gap.
  await rig.pipeline.worker(({ state }) => state === 'streaming', 120_000);
  await resume();

  const reading = new Reading(rig);
  let judgeAt = FAULTS_BETWEEN_VERDICTS;
  for (const round of plan.rounds) {
    const played = await rounds.play(round);
    plan.onRound?.(played, rounds.faults);
    if (rounds.faults >= plan.faults) break;
    if (rounds.faults < judgeAt) continue;
    judgeAt += FAULTS_BETWEEN_VERDICTS;
    await recovery.drain();
    const { broken } = judge(await gatherEvidence(rig, rounds, reading));
    if (broken.length > 0) return `stopped early for: ${broken[0]!.what}`;
    await resume();
  }
  await recovery.drain();
  return undefined;
}

async function gatherEvidence(rig: Rig, rounds: Rounds, reading: Reading): Promise<Evidence> {
  const { config } = rig.pipeline;
  const [status, gaps, deadLetters] = await until(() =>
    withRedis(config, (redis) =>
      Promise.all([rig.pipeline.status(), readAllGaps(redis), readAllDeadLetters(redis)]),
    ),
  );
  await reading.catchUp();
  const strangers = status.outputs.filter(({ name }) => !OUTPUTS.some((ours) => ours === name));
  return {
    posted: [...reading.posted.values(), ...rig.poisoned],
    poisoned: new Set(rig.poisoned.map(({ id }) => id)),
    reachedRedis: reading.reachedRedis,
    outputs: reading.outputs,
    deadLetters,
    gaps: gaps.map((gap) => ({
      fromAt: gap.startAt - config.gaps.overlap,
      untilAt: windowEnd(gap, config),
    })),
    wellAt: rounds.played.filter(({ struck }) => struck.length > 1).map(({ fromAt }) => fromAt),
    attemptsAt: (await rig.x.stats()).connections.map(({ at }) => at),
    timeScale: TIME_SCALE,
    mishaps: [
      ...[...rounds.crashes].map((reason) => `a worker crashed: ${reason}`),
      ...rounds.blamed.map((name) => `a worker was restarted for: ${name}`),
      ...strangers.map(({ name }) => `a parser ran with other settings, and an output "${name}"`),
    ],
  };
}

async function readAllDeadLetters(redis: Connection): Promise<Evidence['deadLetters']> {
  const letters: Evidence['deadLetters'] = [];
  for await (const page of readDeadLetters(redis, await listDeadLetters(redis))) {
    for (const { id, line, output } of page) {
      const tweetId = parse<Line>(String(line))?.data?.id ?? id;
      letters.push({ tweetId, output });
    }
  }
  return letters;
}
