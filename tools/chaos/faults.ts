import { SECOND, sleep } from '@amba/common';
import type { Role, WorkerStatus } from '@amba/health';
import { withRedis } from '@amba/redis';
import type { SimulatorFault, SimulatorRefusal, TestProxy } from '@amba/testing';
import type { Member, Rig } from './rig.ts';
import { REDIS_BYTES } from './settings.ts';

const PARSERS = { least: 1, most: 4 };
const REFUSALS: SimulatorRefusal[] = [
  'unauthorized',
  'credits-depleted',
  'forbidden',
  'no-rules',
  'too-many-connections',
  'usage-capped',
  'rate-limited',
  'provisioning',
  'html-503',
];

/** What a fault is given to strike with. */
export interface Scene {
  rig: Rig;
  /** The workers as they were when the round began. */
  workers: WorkerStatus[];
  /** Processes that the collector now has to replace. */
  doomed: Set<number>;
  /** Waits for as long as the schedule has this fault last. */
  hold: () => Promise<void>;
  pick: <T>(choices: readonly T[]) => T;
}

/** Whose batches a fault can catch between their delivery and their acknowledgement. */
export type Interruption = 'one parser' | 'every parser' | 'every parser, to Kafka';

export interface Fault {
  /** Faults overlap only if they need different things. */
  needs: readonly (Role | 'x' | 'redis' | 'kafka')[];
  interrupts?: Interruption;
  /** Resolves when the fault is over; with false if there was nothing to strike. */
  strike(scene: Scene): Promise<boolean | void>;
}

function victim({ rig, workers, pick }: Scene, role: Role): { member: Member; pid: number } {
  const active = workers.filter((worker) => worker.role === role && worker.state !== 'standby');
  const { id, pid } = pick(active);
  return { member: [...rig.crew].find((member) => member.id === id)!, pid: pid! };
}

/** False if the process is gone already. */
function send(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

function onWorker(role: Role, strike: Fault['strike']): Fault {
  return { needs: [role], interrupts: role === 'parser' ? 'one parser' : undefined, strike };
}

/** The process is left like that. Replacing it is the collector's job. */
function doom(role: Role, signal: 'SIGKILL' | 'SIGSTOP'): Fault {
  return onWorker(role, (scene) => {
    const { pid } = victim(scene, role);
    scene.doomed.add(pid);
    return Promise.resolve(send(pid, signal));
  });
}

/** Like a suspended machine: the supervisor stands still too, and both wake to a changed world. */
function suspend(role: Role): Fault {
  return onWorker(role, async (scene) => {
    const { member, pid } = victim(scene, role);
    member.child.kill('SIGSTOP');
    const struck = send(pid, 'SIGSTOP');
    await sleep(2 * SECOND);
    await scene.hold();
    send(pid, 'SIGCONT');
    member.child.kill('SIGCONT');
    return struck;
  });
}

function parsersOf({ crew }: Rig): number {
  return [...crew].filter(({ role }) => role === 'parser').length;
}

/** With SIGKILL the replica's host is lost, and another must take over its entries. */
function removeParser(signal: 'SIGTERM' | 'SIGKILL'): Fault {
  return onWorker('parser', async (scene) => {
    if (parsersOf(scene.rig) === PARSERS.least) return false;
    const { member, pid } = victim(scene, 'parser');
    scene.rig.crew.delete(member);
    const stopped = member.stop(signal);
    if (signal === 'SIGKILL') send(pid, signal);
    await stopped;
  });
}

function restart(server: 'redis' | 'kafka', how: 'stop' | 'kill'): Fault {
  return {
    needs: [server],
    async strike({ rig, hold }) {
      await rig[server][how]();
      // Kafka is away for long enough while it starts.
      if (server === 'redis') await hold();
      await rig[server].restart();
    },
  };
}

type Breakage = 'cut' | 'blackHole' | 'dropReplies';

async function breakLinks(links: TestProxy[], how: Breakage, { hold }: Scene): Promise<void> {
  for (const link of links) link[how]();
  await hold();
  for (const link of links) link.heal();
}

function redisLinks(how: Breakage): Fault {
  return {
    needs: ['redis'],
    strike: (scene) => breakLinks(Object.values(scene.rig.toRedis), how, scene),
  };
}

function isolate(role: Role): Fault {
  const strike = (scene: Scene): Promise<void> =>
    breakLinks([scene.rig.toRedis[role]], 'blackHole', scene);
  return { needs: ['redis'], interrupts: role === 'parser' ? 'every parser' : undefined, strike };
}

function kafkaLink(how: Breakage): Fault {
  return {
    needs: ['kafka'],
    interrupts: 'every parser, to Kafka',
    strike: (scene) => breakLinks([scene.rig.toKafka], how, scene),
  };
}

function onStream(fault: SimulatorFault): Fault {
  return { needs: ['x'], strike: ({ rig }) => rig.x.fault(fault) };
}

/** The stream is reset too, so that the fetcher and the gap's search have to ask X again. */
function onRequests(choose: (scene: Scene) => SimulatorFault): Fault {
  return {
    needs: ['x'],
    async strike(scene) {
      await scene.rig.x.fault(choose(scene));
      await scene.rig.x.fault({ kind: 'reset' });
      await scene.hold();
      await scene.rig.x.clearFaults();
    },
  };
}

async function blackHoleX({ rig, hold }: Scene): Promise<void> {
  rig.toX.blackHole();
  await hold();
  // The simulator has no TCP timeout, by which X would at last give up the dead connection.
  await rig.x.fault({ kind: 'ghost', durationMs: 0 });
  rig.toX.heal();
}

/** Another tenant takes all of Redis's memory for a while. */
function fillRedis({ rig, hold }: Scene): Promise<void> {
  const redis = { ...rig.pipeline.config.redis, timeout: 30 * SECOND };
  return withRedis({ redis }, async (connection) => {
    await connection.run((client) => client.setrange('ballast', REDIS_BYTES, 'x'));
    await hold();
    await connection.run((client) => client.del('ballast'));
  });
}

async function addParser({ rig }: Scene): Promise<boolean> {
  if (parsersOf(rig) === PARSERS.most) return false;
  await rig.hire('parser');
  return true;
}

export const FAULTS = {
  'kill fetcher': doom('fetcher', 'SIGKILL'),
  'kill parser': doom('parser', 'SIGKILL'),
  'kill monitor': doom('monitor', 'SIGKILL'),
  'freeze fetcher': doom('fetcher', 'SIGSTOP'),
  'freeze parser': doom('parser', 'SIGSTOP'),
  'freeze monitor': doom('monitor', 'SIGSTOP'),
  'suspend fetcher': suspend('fetcher'),
  'suspend parser': suspend('parser'),
  'suspend monitor': suspend('monitor'),

  'add parser': { needs: ['parser', 'redis'], strike: addParser },
  'remove parser': removeParser('SIGTERM'),
  'lose parser': removeParser('SIGKILL'),

  'restart Redis': restart('redis', 'stop'),
  // Redis can lose its latest acknowledgements.
  'kill Redis': { ...restart('redis', 'kill'), interrupts: 'every parser' },
  'fill Redis': { needs: ['redis'], strike: fillRedis },
  'cut Redis': redisLinks('cut'),
  'black-hole Redis': redisLinks('blackHole'),
  'lose Redis replies': redisLinks('dropReplies'),
  'isolate fetchers': isolate('fetcher'),
  'isolate parsers': isolate('parser'),

  'restart Kafka': { ...restart('kafka', 'stop'), interrupts: 'every parser, to Kafka' },
  'kill Kafka': { ...restart('kafka', 'kill'), interrupts: 'every parser, to Kafka' },
  'cut Kafka': kafkaLink('cut'),
  'black-hole Kafka': kafkaLink('blackHole'),
  'lose Kafka replies': kafkaLink('dropReplies'),

  'cut X': { needs: ['x'], strike: (scene) => breakLinks([scene.rig.toX], 'cut', scene) },
  'black-hole X': { needs: ['x'], strike: blackHoleX },
  'X cuts a line': onStream({ kind: 'cut-line' }),
  'X hangs': onStream({ kind: 'hang' }),
  'X disconnects': onStream({ kind: 'disconnect' }),
  'X does not answer': onRequests(({ pick }) => ({
    kind: pick(['hang-before-headers', 'close-after-200'] as const),
  })),
  'X refuses': onRequests(({ pick }) => ({ kind: 'refuse', error: pick(REFUSALS) })),
  'X refuses search': onRequests(({ pick }) => ({
    kind: 'refuse',
    endpoint: 'search',
    error: pick(['rate-limited', 'html-503', 'unauthorized'] as const),
  })),
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof FAULTS;
