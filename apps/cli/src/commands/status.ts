import type { Config } from '@amba/config';
import { judgeWorkers, redisDown, statusOf, type Role, type Status } from '@amba/health';
import { observe, RedisError, withRedis } from '@amba/redis';
import { hostname } from 'node:os';
import { targetConfig, type TargetFlags } from '../running.ts';
import { print } from '../terminal.ts';
import { describeHealth, describeStatus } from './status-text.ts';

async function readStatus(config: Config): Promise<Status> {
  const observation = await withRedis(config, observe);
  return statusOf(observation, judgeWorkers(observation.snapshot, config.monitor), config);
}

export async function status(flags: TargetFlags & { json?: boolean }): Promise<number> {
  const config = targetConfig(flags);
  try {
    const current = await readStatus(config);
    await print(flags.json ? JSON.stringify(current, null, 2) : describeStatus(current));
    return current.healthy ? 0 : 1;
  } catch (error) {
    if (!(error instanceof RedisError)) throw error;
    const problems = [redisDown(error.message, config.monitor)];
    const unknown = { healthy: false, problems, workers: [], backlog: null, delivered: null };
    await print(flags.json ? JSON.stringify(unknown, null, 2) : describeHealth(unknown));
    return 1;
  }
}

export async function health(role: Role, flags: TargetFlags): Promise<number> {
  const { workers } = await readStatus(targetConfig(flags));
  // A restarted container keeps its host name, and its earlier worker may still be listed.
  const own = workers.filter((worker) => worker.role === role && worker.host === hostname());
  for (const { id, state, detail } of own)
    await print(`${id}: ${state}${detail ? `: ${detail}` : ''}`);
  if (own.length === 0) await print(`No ${role} runs on ${hostname()}.`);
  return own.some(({ well, heartbeatAt }) => well && heartbeatAt) ? 0 : 1;
}
