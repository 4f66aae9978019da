import type { Role } from '@amba/health';
import { until } from '@amba/testing';
import type { Member } from '../member.ts';
import { isRunning, signalAll } from '../processes.ts';
import { MOMENTS } from '../traffic.ts';
import { breakLinks, PAST_A_STALL_MS, type Fault, type Scene } from './fault.ts';

const PARSERS = { least: 1, most: 3 };
const ANY_MOMENT = [...MOMENTS.redis, ...MOMENTS.kafka];
/** Between the claim and the acknowledgement, where a takeover can repeat a batch. */
const UNDER_CLAIM = ['claimed', 'writing', 'sending'] as const;

type Blow = (victim: Member, pid: number, scene: Scene) => Promise<void>;

function victimOf({ rig, parser }: Scene, role: Role): Member {
  if (role === 'parser') return parser;
  return (role === 'fetcher' && rig.traffic.activeFetcher) || rig.members(role)[0]!;
}

/** Faults of parsers need nothing, so the one that takes over can be struck too. */
function on(role: Role, times: number, blow: Blow, aims?: Fault['aims']): Fault {
  return {
    needs: role === 'parser' ? [] : [role],
    times,
    aims,
    async strike(scene) {
      const victim = victimOf(scene, role);
      const pid = victim.workerPid;
      return pid !== undefined && isRunning(pid) && blow(victim, pid, scene);
    },
  };
}

/** What it had sent and Redis had not yet read dies with it. */
const kill: Blow = ({ toRedis }, pid) =>
  breakLinks([toRedis], 'cut', () => Promise.resolve(signalAll([pid], 'SIGKILL')));

/** The process is left like that. Replacing it is the collector's job. */
const freeze: Blow = (_, pid) => Promise.resolve(signalAll([pid], 'SIGSTOP'));

/** Like a suspended machine: the supervisor stands still too, and both wake to a changed world. */
const suspend: Blow = async (victim, _, { hold }) => {
  const { pids } = victim;
  signalAll(pids, 'SIGSTOP');
  await hold(PAST_A_STALL_MS);
  signalAll(pids, 'SIGCONT');
};

/** It can still reach X and its outputs, while another takes over its work. */
const isolate: Blow = ({ toRedis }, _, { hold }) =>
  breakLinks([toRedis], 'blackHole', () => hold(PAST_A_STALL_MS));

/** Its requests reach Redis after it has given them up, and after another has taken over. */
const delay: Blow = ({ toRedis }, _, { hold }) =>
  breakLinks([toRedis], { delayMs: PAST_A_STALL_MS }, hold);

function removeParser(how: 'stop' | 'kill'): Fault {
  return {
    needs: ['crew'],
    times: 2,
    aims: UNDER_CLAIM,
    async strike({ rig, parser }) {
      if (rig.members('parser').length === PARSERS.least || !rig.crew.delete(parser)) return false;
      return parser[how]();
    },
  };
}

async function addParser({ rig }: Scene): Promise<boolean> {
  if (rig.members('parser').length === PARSERS.most) return false;
  await started(await rig.hire('parser'));
  return true;
}

/** Resolves once the supervisor has read its settings and has started its worker, or has refused to. */
export async function started(member: Member): Promise<void> {
  await until(() => member.workerPid ?? member.ended, { timeoutMs: 120_000 });
}

export const WORKER_FAULTS = {
  'kill fetcher': on('fetcher', 3, kill),
  'freeze fetcher': on('fetcher', 1, freeze),
  'suspend fetcher': on('fetcher', 1, suspend),
  'cut the fetcher off from Redis': on('fetcher', 2, isolate),

  'kill parser': on('parser', 14, kill, ANY_MOMENT),
  'freeze parser': on('parser', 3, freeze, ANY_MOMENT),
  'suspend parser': on('parser', 5, suspend, UNDER_CLAIM),
  'cut a parser off from Redis': on('parser', 2, isolate, ['writing', 'acknowledging']),
  "delay a parser's requests": on('parser', 2, delay, ['claiming', 'acknowledging']),
  'add parser': { needs: ['crew'], times: 6, strike: addParser },
  'remove parser': removeParser('stop'),
  'lose parser': removeParser('kill'),

  'kill monitor': on('monitor', 3, kill),
  'freeze monitor': on('monitor', 1, freeze),
  'suspend monitor': on('monitor', 1, suspend),
} satisfies Record<string, Fault>;
