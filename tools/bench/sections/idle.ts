import { SECOND, sleep } from '@amba/common';
import { connected, startWorker } from '../contenders.ts';
import type { Lab, Stand } from '../lab.ts';
import { cpuMs } from '../processes.ts';
import type { Findings } from '../report.ts';

const ROLES = ['fetcher', 'parser', 'monitor'] as const;
/** V8 tidies its heap some seconds after a start. */
const SETTLE_MS = 10 * SECOND;
const MEASURE_MS = 20 * SECOND;
const LIMIT = 0.005;

const percent = (share: number): string => `${(share * 100).toFixed(2)}%`;

export async function idle(lab: Lab): Promise<Findings> {
  const shares = await lab.onStand(measure);
  const most = Math.max(...shares.flat());
  return {
    title: 'Share of a core when idle',
    head: ['Role', 'Worker', 'Its supervisor'],
    rows: ROLES.map((role, at) => [role, ...shares[at]!.map(percent)]),
    targets: [
      {
        measure: 'CPU of the busiest idle worker or supervisor',
        goal: `under ${LIMIT * 100}%`,
        result: percent(most),
        met: most < LIMIT,
      },
    ],
  };
}

async function measure({ pipeline, x }: Stand): Promise<number[][]> {
  const workers = await Promise.all(ROLES.map((role) => startWorker(pipeline, role)));
  await connected(x);
  await sleep(SETTLE_MS);
  return Promise.all(
    workers.map(({ pid, supervisorPid }) => Promise.all([pid, supervisorPid].map(shareOfCore))),
  );
}

async function shareOfCore(pid: number): Promise<number> {
  const before = cpuMs(pid);
  await sleep(MEASURE_MS);
  return (cpuMs(pid) - before) / MEASURE_MS;
}
