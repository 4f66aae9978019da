import { duration, sleep, UserError } from '@amba/common';
import { judgeWorkers, type Policy, type WorkerRecord, type Verdict } from '@amba/health';
import { orderRestart, readSnapshot, withRedis, type Connection } from '@amba/redis';
import { targetConfig, type TargetFlags } from '../running.ts';
import { plain, print } from '../terminal.ts';

export async function restart(
  target: string | undefined,
  flags: TargetFlags & { all?: boolean },
): Promise<number> {
  if (!target === !flags.all) throw new UserError('Name one worker or role, or give --all.');
  // Loading it first refuses a broken configuration while the workers still run on the old one.
  const config = targetConfig(flags);
  return withRedis(config, async (redis) => {
    const { workers } = await readSnapshot(redis);
    const chosen = workers.filter(({ id, role }) => flags.all || id === target || role === target);
    if (chosen.length === 0) {
      const running = workers.map(({ id }) => id).join(', ') || 'none';
      throw new UserError(`No such worker is running. Running: ${running}.`);
    }
    const results = await Promise.all(
      chosen.map(async (record) => {
        const { ok, text } = await restartOne(redis, record, config.monitor);
        await print(plain(`${record.id} ${text}`));
        return ok;
      }),
    );
    return results.every(Boolean) ? 0 : 1;
  });
}

type Result = { ok: boolean; text: string };

async function restartOne(redis: Connection, old: WorkerRecord, policy: Policy): Promise<Result> {
  const { id, pid } = old;
  await orderRestart(redis, id, { pid, kind: 'operator', reason: 'an operator asked for it' });
  const limitMs = policy.killAfter + 2 * policy.stallAfter;
  for (const limit = AbortSignal.timeout(limitMs); !limit.aborted; await sleep(100)) {
    const verdicts = judgeWorkers(await readSnapshot(redis), policy);
    const verdict = verdicts.find(({ record }) => record.id === id);
    const result = resultOf(old, verdict);
    if (result) return result;
  }
  return { ok: false, text: `did not come back within ${duration(limitMs)}` };
}

function resultOf(before: WorkerRecord, verdict: Verdict | undefined): Result | undefined {
  if (!verdict) return { ok: false, text: 'was stopped meanwhile' };
  const { record, heartbeat, health, reason } = verdict;
  if (health === 'lost') return { ok: false, text: `cannot be reached: ${reason}` };
  if (record.startedAt === before.startedAt) return undefined;
  const last = record.history.at(-1);
  const expectedRestarts = before.restarts + (before.pid === null ? 0 : 1);
  if (record.restarts > expectedRestarts && last?.kind === 'crash') {
    return { ok: false, text: `started and failed: ${last.reason}` };
  }
  if (!heartbeat || heartbeat.state === 'starting') return undefined;
  if (record.configProblem) {
    return { ok: false, text: `restarted with its old configuration: ${record.configProblem}` };
  }
  return { ok: true, text: `restarted: pid ${record.pid}, ${heartbeat.state}` };
}
