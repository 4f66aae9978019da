import { SECOND, sleep } from '@amba/common';
import { windowEnd } from '@amba/gaps';
import { readAllGaps, withRedis } from '@amba/redis';
import { readAppendOnlyFiles, readFiles, readKafka } from './evidence.ts';
import { drain, Stuck } from './recovery.ts';
import { Rig } from './rig.ts';
import { Rounds, type Played } from './rounds.ts';
import type { Round } from './schedule.ts';
import { TIME_SCALE } from './settings.ts';
import { judge, type Evidence, type Verdict } from './verdict.ts';

export interface Plan {
  seed: number;
  rounds: Iterable<Round>;
  /** At least this many faults strike, and at least this many tweets are posted. */
  faults: number;
  tweets: number;
  tweetsPerSecond: number;
  /** Another build of the amba-twitter command. */
  program?: string;
  signal: AbortSignal;
  onRound?(played: Played, faultsSoFar: number): void;
}

export interface Result extends Verdict {
  played: Played[];
  /** All that the workers and their supervisors printed. */
  log: string;
}

export async function runChaos(plan: Plan): Promise<Result> {
  const rig = new Rig();
  try {
    await rig.start(plan.seed, plan.program);
    const rounds = new Rounds(rig, plan.signal);
    // Tweets from before the very first connection belong to no gap.
    await rig.pipeline.worker(({ state }) => state === 'streaming');
    await rig.x.setRate(plan.tweetsPerSecond);
    const stuck = await playOut(plan, rig, rounds).catch(async (error: unknown) => {
      if (!(error instanceof Stuck)) throw error;
      await rig.x.setRate(0);
      return error.message;
    });
    const verdict = judge({ ...(await gatherEvidence(rig, rounds)), stuck });
    return { ...verdict, played: rounds.played, log: rig.pipeline.output };
  } finally {
    await rig.stop();
  }
}

async function playOut(plan: Plan, rig: Rig, rounds: Rounds): Promise<undefined> {
  await rounds.awaitRecovery();
  for (const round of plan.rounds) {
    const played = await rounds.play(round);
    if (played.struck.length > 0) plan.onRound?.(played, rounds.faults);
    if (rounds.faults >= plan.faults) break;
  }
  while ((await rig.x.stats()).posted < plan.tweets) {
    plan.signal.throwIfAborted();
    await sleep(SECOND / 4);
  }
  await drain(rig, plan.signal);
}

async function gatherEvidence(rig: Rig, { exposures, restarts }: Rounds): Promise<Evidence> {
  const { config } = rig.pipeline;
  const { deadLetters } = await rig.pipeline.status();
  const gaps = await withRedis(config, readAllGaps);
  // Reading takes every core, and workers starved by it would start to restart each other.
  await Promise.all([...rig.crew].map((member) => member.stop()));
  await rig.redis.stop();
  const [ledger, reachedRedis, ...outputs] = await Promise.all([
    rig.x.ledger(),
    readAppendOnlyFiles(rig.redisFolder),
    readKafka(rig.kafka.brokers),
    readFiles(rig.filesFolder),
  ]);
  return {
    posted: ledger.tweets,
    reachedRedis,
    outputs,
    gaps: gaps.map((gap) => ({
      fromAt: gap.startAt - config.gaps.overlap,
      untilAt: windowEnd(gap, config),
    })),
    exposures,
    attemptsAt: ledger.connections.map(({ at }) => at),
    timeScale: TIME_SCALE,
    deadLetters,
    crashes: [...restarts.values()]
      .filter(({ kind, reason }) => kind === 'crash' && !reason.includes('SIGKILL'))
      .map(({ id, reason }) => `${id}: ${reason}`),
  };
}
