import { parseConfig } from '@amba/config';
import type { Role } from '@amba/health';
import { distPath, until, type Simulator } from '@amba/testing';
import { fieldQuery } from '@amba/x';
import type { Pipeline } from '../pipeline.ts';
import type { Stand } from './lab.ts';
import { kill, launch } from './processes.ts';

/** Starts reading the stand's stream into its topic, and gives the process id of each part. */
export type Contender = (stand: Stand) => Promise<Record<string, number>>;

/** Asks for the fields that amba-twitter asks for, so that every contender reads the same lines. */
export function streamUrl(x: Simulator): string {
  const { fields } = parseConfig({ variables: {}, settings: {}, origin: '', baseDir: '/' });
  const query = new URLSearchParams(fieldQuery(fields));
  return `${x.url}/2/tweets/search/stream?${query.toString()}`;
}

export async function connected(x: Simulator): Promise<void> {
  await until(async () => (await x.stats()).connected, { what: 'a connection to the stream' });
}

/** Starts a worker as `amba-twitter run` does, and gives its own process id and its supervisor's. */
export async function startWorker(
  pipeline: Pipeline,
  role: Role,
): Promise<{ pid: number; supervisorPid: number }> {
  const { id, child } = await pipeline.run(role);
  const { pid } = await pipeline.worker((worker) => worker.id === id && worker.pid !== null);
  return { pid: pid!, supervisorPid: child.pid! };
}

export const ours: Contender = async ({ pipeline, x }) => {
  const [fetcher, parser] = await Promise.all([
    startWorker(pipeline, 'fetcher'),
    startWorker(pipeline, 'parser'),
  ]);
  await connected(x);
  return { fetcher: fetcher.pid, parser: parser.pid };
};

export const baseline: Contender = async (stand) => {
  const { x, topic } = stand;
  const args = [
    distPath('bench'),
    '--be-the-baseline',
    streamUrl(x),
    x.token,
    topic.brokers,
    topic.name,
  ];
  const child = launch(process.execPath, args, { stdio: ['ignore', 2, 2] });
  stand.afterwards(() => kill(child));
  await connected(x);
  return { script: child.pid! };
};
