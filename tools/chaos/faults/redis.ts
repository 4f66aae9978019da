import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE } from '@amba/common';
import { withRedis } from '@amba/redis';
import { until, type TestRedis } from '@amba/testing';
import { signalAll } from '../processes.ts';
import { REDIS_BYTES } from '../settings.ts';
import { MOMENTS } from '../traffic.ts';
import {
  breakLinks,
  PAST_A_STALL_MS,
  redisLinks,
  type Breakage,
  type Fault,
  type Scene,
} from './fault.ts';

function call({ url }: TestRedis, command: string, ...args: (string | number)[]): Promise<unknown> {
  return withRedis({ redis: { url, timeout: MINUTE } }, (connection) =>
    connection.run((client) => client.call(command, args)),
  );
}

function untilInfo(redis: TestRedis, ...lines: string[]): Promise<unknown> {
  const shown = async (): Promise<boolean> => {
    const info = String(await call(redis, 'INFO'));
    return lines.every((line) => info.includes(line));
  };
  return until(shown, { what: lines.join(', '), timeoutMs: 2 * MINUTE });
}

function onRedis(
  times: number,
  strike: Fault['strike'],
  aims: Fault['aims'] = MOMENTS.redis,
): Fault {
  return { needs: ['redis'], times, aims, strike };
}

function outage(end: (redis: TestRedis) => Promise<void>): Fault['strike'] {
  return async ({ rig, hold }) => {
    await end(rig.redis);
    await hold();
    await rig.redis.restart();
  };
}

/** The file had grown for a write that never reached the disk. */
async function endInZeros(redis: TestRedis): Promise<void> {
  await redis.powerCut('zeros');
  const folder = join(redis.dataDir, 'appendonlydir');
  const manifest = readFileSync(join(folder, 'appendonly.aof.manifest'), 'utf8');
  const [, name] = [...manifest.matchAll(/^file (\S+) .* type i/gm)].at(-1)!;
  appendFileSync(join(folder, name!), Buffer.alloc(4096));
}

function onLinks(how: Breakage): Fault['strike'] {
  return ({ rig, hold }) => breakLinks(redisLinks(rig), how, hold);
}

async function hang({ rig, hold }: Scene): Promise<void> {
  signalAll([rig.redis.pid], 'SIGSTOP');
  await hold(PAST_A_STALL_MS);
  signalAll([rig.redis.pid], 'SIGCONT');
}

/** Another tenant takes all of Redis's memory for a while. */
async function fill({ rig, hold }: Scene): Promise<void> {
  await call(rig.redis, 'SETRANGE', 'ballast', REDIS_BYTES, 'x');
  await hold();
  await call(rig.redis, 'DEL', 'ballast');
}

/** The address now leads to the new primary. Open connections stay with the old, which answers READONLY. */
async function failOver({ rig, afterwards }: Scene): Promise<void> {
  const [primary, replica] = [rig.redis, await rig.startRedis()];
  await call(replica, 'REPLICAOF', '127.0.0.1', primary.port);
  const onDisk = ['aof_enabled:1', 'aof_rewrite_in_progress:0', 'aof_rewrite_scheduled:0'];
  await untilInfo(replica, 'master_link_status:up', ...onDisk);
  await untilInfo(primary, `port=${replica.port},state=online`);
  // Redis holds writes back until the replica has them all.
  await call(primary, 'FAILOVER', 'TO', '127.0.0.1', replica.port);
  await untilInfo(replica, 'role:master');
  rig.redis = replica;
  await breakLinks([rig.toRedis], 'cut', () => Promise.resolve());
  afterwards(primary.kill);
}

export const REDIS_FAULTS = {
  'restart Redis': onRedis(
    1,
    outage((redis) => redis.stop()),
  ),
  'kill Redis': onRedis(
    2,
    outage((redis) => redis.kill()),
  ),
  "Redis's file ends in zeros": onRedis(2, outage(endInZeros)),
  'Redis fails over': { needs: ['redis'], times: 2, strike: failOver },
  'Redis hangs': { ...onRedis(2, hang), blameless: true },
  'fill Redis': { needs: ['redis'], times: 1, strike: fill },
  'cut Redis': onRedis(3, onLinks('cut')),
  'black-hole Redis': onRedis(1, onLinks('blackHole')),
  'lose Redis replies': onRedis(3, onLinks('dropReplies'), ['taking', 'claimed', 'acknowledged']),
} satisfies Record<string, Fault>;
