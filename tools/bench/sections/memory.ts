import { connected, startWorker } from '../contenders.ts';
import type { Lab, Stand } from '../lab.ts';
import { PATIENCE_MS, TWEETS } from '../plan.ts';
import { peakBytes } from '../processes.ts';
import { atMost, megabytes, times, whole, type Findings } from '../report.ts';

const LARGER = 10;
const LIMIT_BYTES = 150e6;
/** What counts as flat: a heap settles over the first seconds, which is all the usual backlog takes. */
const MOST_GROWTH = 1.2;

type Peaks = Record<'fetcher' | 'parser' | 'monitor' | 'supervisor', number>;

export async function memory(lab: Lab): Promise<Findings> {
  const usual = await lab.onStand((stand) => measure(stand, 1));
  const large = await lab.onStand((stand) => measure(stand, LARGER));
  const names = Object.keys(usual) as (keyof Peaks)[];
  const growth = (name: keyof Peaks): number => large[name] / usual[name];
  const most = Math.max(...Object.values(usual), ...Object.values(large));
  return {
    title: 'Peak resident memory',
    head: ['Process', `${whole(TWEETS)} tweets`, `${whole(LARGER * TWEETS)} tweets`, 'Growth'],
    rows: names.map((name) => [
      name,
      megabytes(usual[name]),
      megabytes(large[name]),
      times(growth(name)),
    ]),
    targets: [
      {
        measure: `Memory of the largest worker, up to ${LARGER}× the usual backlog`,
        goal: `under ${megabytes(LIMIT_BYTES)}`,
        result: megabytes(most),
        met: most < LIMIT_BYTES,
      },
      atMost('Memory, to that at the usual backlog', Math.max(...names.map(growth)), MOST_GROWTH),
    ],
  };
}

/** The fetcher builds up the backlog at full speed, and only then does a parser start. */
async function measure({ pipeline, x, topic }: Stand, bursts: number): Promise<Peaks> {
  const monitor = await startWorker(pipeline, 'monitor');
  const fetcher = await startWorker(pipeline, 'fetcher');
  await connected(x);
  for (let burst = 0; burst < bursts; burst++) await x.burst(TWEETS);
  await pipeline.until(({ backlog }) => backlog === bursts * TWEETS, PATIENCE_MS);
  const parser = await startWorker(pipeline, 'parser');
  await topic.reach(bursts * TWEETS);
  return {
    fetcher: peakBytes(fetcher.pid),
    parser: peakBytes(parser.pid),
    monitor: peakBytes(monitor.pid),
    supervisor: peakBytes(parser.supervisorPid),
  };
}
