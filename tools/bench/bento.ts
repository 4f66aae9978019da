import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir, workspaceRoot } from '@amba/testing';
import { stringify } from 'yaml';
import { connected, streamUrl, type Contender } from './contenders.ts';
import type { Stand } from './lab.ts';
import { kill, launch } from './processes.ts';

const PROGRAM = process.env.BENTO || 'bento';
/** Go collects garbage far too often for a small heap. This trades memory for speed. */
const GO_RUNTIME = { GOGC: '1600' };
const STREAM = 'lines';

/** Nothing when Bento is not installed. */
export function bentoVersion(): string | undefined {
  const { stdout, error } = spawnSync(PROGRAM, ['--version'], { encoding: 'utf8' });
  return error ? undefined : /Version: (\S*)/.exec(stdout)?.[1];
}

export const bentoDirect: Contender = async (stand) => {
  const pid = start(stand, fromX(stand), [toEvent()], toKafka(stand));
  await connected(stand.x);
  return { bento: pid };
};

/** Two processes, like ours, and like ours they put many lines into one Redis entry. */
export const bentoThroughRedis: Contender = async (stand) => {
  const url = stand.redisUrl;
  const toRedis = { redis_streams: { url, stream: STREAM } };
  const fromRedis = {
    redis_streams: { url, streams: [STREAM], consumer_group: 'events', client_id: 'one', limit: 4 },
  };
  const [pack, unpack] = [{ archive: { format: 'lines' } }, { unarchive: { format: 'lines' } }];
  const fetcher = start(stand, fromX(stand), [pack], toRedis);
  const parser = start(stand, fromRedis, [unpack, toEvent()], toKafka(stand));
  await connected(stand.x);
  return { fetcher, parser };
};

function fromX({ x }: Stand): object {
  const client = {
    url: streamUrl(x),
    headers: { Authorization: `Bearer ${x.token}` },
    stream: { enabled: true, scanner: { lines: { omit_empty: true } } },
  };
  return {
    broker: { inputs: [{ http_client: client }], batching: { count: 200, period: '20ms' } },
  };
}

function toEvent(): object {
  return { mapping: `from ${JSON.stringify(join(workspaceRoot(), 'tools/bench/event.blobl'))}` };
}

/** This client always asks for acknowledgement from all replicas. */
function toKafka({ topic }: Stand): object {
  return {
    kafka_franz: {
      seed_brokers: [topic.brokers],
      topic: topic.name,
      key: '${! @key }',
      compression: 'none',
      idempotent_write: false,
    },
  };
}

function start(stand: Stand, input: object, processors: object[], output: object): number {
  const file = join(tempDir(), 'bento.yaml');
  const quiet = { http: { enabled: false }, metrics: { none: {} }, logger: { level: 'error' } };
  const pipeline = { threads: -1, processors };
  writeFileSync(file, stringify({ ...quiet, input, pipeline, output }));
  const env = { PATH: process.env.PATH, ...GO_RUNTIME };
  const child = launch(PROGRAM, ['-c', file], { env, stdio: ['ignore', 2, 2] });
  stand.afterwards(() => kill(child));
  return child.pid!;
}
