import { startWorker } from '../contenders.ts';
import type { Lab, Stand } from '../lab.ts';
import { inTurn, median } from '../plan.ts';
import { runNode } from '../processes.ts';
import { atMost, times, whole, type Findings } from '../report.ts';

const ROUNDS = 15;
const BARE = "`node -e ''`";

export async function start(lab: Lab): Promise<Findings> {
  const runs = await lab.onStand(measure);
  const ratio = (name: string): number => median(runs[name]!) / median(runs[BARE]!);
  const names = Object.keys(runs);
  return {
    title: 'From the start of a command to its end',
    head: ['Command', 'Time', 'To bare Node'],
    rows: names.map((name) => [name, `${whole(median(runs[name]!))} ms`, times(ratio(name))]),
    targets: names.slice(1).map((name) => atMost(`${name}, to bare Node`, ratio(name), 4)),
  };
}

async function measure({ pipeline, variables }: Stand): Promise<Record<string, number[]>> {
  const roles = ['fetcher', 'parser', 'monitor'] as const;
  await Promise.all(roles.map((role) => startWorker(pipeline, role)));
  await pipeline.until(({ healthy }) => healthy);
  const timed =
    (...args: string[]) =>
    async (): Promise<number> =>
      (await runNode(args, { cwd: pipeline.folder, env: variables })).elapsedMs;
  return inTurn(
    {
      [BARE]: timed('-e', ''),
      '`--help`': timed(pipeline.program, '--help'),
      '`status`': timed(pipeline.program, 'status'),
    },
    ROUNDS,
  );
}
