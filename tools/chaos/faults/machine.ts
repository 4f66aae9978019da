import { until } from '@amba/testing';
import { isRunning, signalAll } from '../processes.ts';
import { MOMENTS } from '../traffic.ts';
import { breakLinks, NEEDS, PAST_A_STALL_MS, redisLinks, type Fault, type Scene } from './fault.ts';
import { started } from './workers.ts';

const STEPS_IN_SECONDS = [10, 90, 1800];

async function cutPower({ rig, pick }: Scene): Promise<void> {
  const { redis, kafka } = rig;
  const crew = [...rig.crew];
  const pids = crew.flatMap((member) => member.pids);
  const lostWrites = pick(['dropped', 'zeros'] as const);
  await breakLinks([...redisLinks(rig), rig.toKafka, rig.toX], 'cut', async () => {
    const killed = crew.map((member) => member.kill());
    await Promise.all([...killed, redis.powerCut(lostWrites), kafka.powerCut(lostWrites)]);
    await until(() => !pids.some(isRunning));
    rig.machine!.disk.cut(rig.diskFolder, lostWrites);
  });
  // As at a boot, the workers do not wait for the servers.
  for (const member of crew) member.start();
  await Promise.all([redis.restart(), kafka.restart(), ...crew.map(started)]);
}

async function sleepAndWake({ rig, hold }: Scene): Promise<void> {
  const pids = [...[...rig.crew].flatMap((member) => member.pids), rig.redis.pid, rig.kafka.pid];
  signalAll(pids, 'SIGSTOP');
  await hold(PAST_A_STALL_MS);
  signalAll(pids, 'SIGCONT');
}

/** For the workers and Redis. It is put right at the end, which is a step the other way. */
function stepClock(direction: 1 | -1): Fault {
  return {
    needs: ['clock'],
    times: 2,
    async strike({ rig, pick, hold }) {
      rig.machine!.setClock(direction * pick(STEPS_IN_SECONDS));
      await hold(2000);
      rig.machine!.setClock(0);
    },
  };
}

/** The stream is reset too, so that there is something to log. */
async function fillLogDisk({ rig, hold }: Scene): Promise<void> {
  rig.machine!.setLogFull(true);
  await rig.x.fault({ kind: 'reset' });
  await hold();
  rig.machine!.setLogFull(false);
}

export const MACHINE_FAULTS = {
  'power cut': {
    needs: NEEDS,
    times: 1,
    aims: ['claimed', 'writing', 'acknowledging', 'acknowledged', 'stored'],
    strike: cutPower,
  },
  'everything sleeps': {
    needs: NEEDS,
    times: 1,
    aims: MOMENTS.redis,
    blameless: true,
    strike: sleepAndWake,
  },
  'the clock steps back': stepClock(-1),
  'the clock steps forward': stepClock(1),
  "the log's disk is full": { needs: ['log'], times: 2, blameless: true, strike: fillLogDisk },
} satisfies Record<string, Fault>;
