import { duration, sleep, UserError } from '@amba/common';
import type { Config } from '@amba/config';
import { judgeWorkers, type Verdict } from '@amba/health';
import { orderRestart, readSnapshot, withRedis, type Connection, type Slot } from '@amba/redis';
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
    const { slots } = await readSnapshot(redis);
    const chosen = slots.filter(({ id, role }) => flags.all || id === target || role === target);
    if (chosen.length === 0) {
      const running = slots.map(({ id }) => id).join(', ') || 'none';
      throw new UserError(`No such worker is running. Running: ${running}.`);
    }
    const results = await Promise.all(chosen.map((slot) => restartOne(redis, slot, config)));
    return results.every(Boolean) ? 0 : 1;
  });
}

async function restartOne(redis: Connection, before: Slot, { monitor }: Config): Promise<boolean> {
  const { id, pid } = before;
  await orderRestart(redis, id, { pid, kind: 'operator', reason: 'an operator asked for it' });
  const limitMs = monitor.killAfter + 2 * monitor.stallAfter;
  const limit = AbortSignal.timeout(limitMs);
  let result: Result | undefined;
  while (!result && !limit.aborted) {
    await sleep(100);
    const verdicts = judgeWorkers(await readSnapshot(redis), monitor);
    result = resultOf(
      before,
      verdicts.find(({ slot }) => slot.id === id),
    );
  }
  result ??= { ok: false, text: `did not come back within ${duration(limitMs)}` };
  await print(plain(`${id} ${result.text}`));
  return result.ok;
}

interface Result {
  ok: boolean;
  text: string;
}

function resultOf(before: Slot, verdict: Verdict | undefined): Result | undefined {
  if (!verdict) return { ok: false, text: 'was stopped meanwhile' };
  const { slot, report, health, reason } = verdict;
  if (health === 'lost') return { ok: false, text: `cannot be reached: ${reason}` };
  if (slot.startedAt === before.startedAt) return undefined;
  const last = slot.history.at(-1);
  const expectedRestarts = before.restarts + (before.pid === null ? 0 : 1);
  if (slot.restarts > expectedRestarts && last?.kind === 'crash') {
    return { ok: false, text: `started and failed: ${last.reason}` };
  }
  if (!report || report.state === 'starting') return undefined;
  if (slot.configProblem) {
    return { ok: false, text: `restarted with its old configuration: ${slot.configProblem}` };
  }
  return { ok: true, text: `restarted: pid ${slot.pid}, ${report.state}` };
}
