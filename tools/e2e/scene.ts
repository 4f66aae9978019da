import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RedisOptions } from '@amba/servers';
import {
  startSimulator,
  testRedis,
  until,
  type Simulator,
  type SimulatorOptions,
  type TestRedis,
} from '@amba/testing';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { Pipeline, QUICK } from '../pipeline.ts';

type Settings = Record<string, object>;

interface SceneOptions {
  /** Merged, section by section, over quick thresholds, one rule and a file of tweet ids. */
  settings?: Settings;
  variables?: (servers: { redis: TestRedis; x: Simulator }) => object | Promise<object>;
  simulator?: SimulatorOptions;
  redis?: Pick<RedisOptions, 'maxMemoryBytes' | 'extraArgs'>;
}

export interface Scene {
  pipeline: Pipeline;
  x: Simulator;
  redis: TestRedis;
  /** A plain client, for looking into Redis and meddling with it. */
  client: Redis;
  reconfigure: (settings: Settings) => void;
  /** Waits until the simulator has had this many attempts, and the last one is open. */
  connected: (attempts?: number) => Promise<void>;
  /** The lines of an output's files, from all replicas. */
  written: (name?: string) => string[];
  /** Waits until the output holds all of these ids. */
  arrived: (ids: string[], name?: string) => Promise<void>;
}

export const idFile = (name: string): object => ({ fields: ['id'], file: `${name}.txt` });
export const uniqueTopic = (): string => `test-${randomUUID()}`;

/** Stops the thing when the test ends, in the reverse order of these calls. */
export function forThisTest<T extends { stop(): Promise<unknown> }>(thing: T): T {
  onTestFinished(async () => void (await thing.stop()));
  return thing;
}

/** A Redis, a simulator and a configured folder for one test. No worker runs yet. */
export async function scene(options: SceneOptions = {}): Promise<Scene> {
  const [redis, x] = await Promise.all([
    testRedis(options.redis),
    startSimulator({ keepAliveMs: 200, timeScale: QUICK.x.timeScale, ...options.simulator }),
  ]);
  onTestFinished(async () => void (await Promise.all([redis.kill(), x.stop()])));
  const variables = {
    ...{ REDIS_URL: redis.url, TWITTER_API_URL: x.url, TWITTER_BEARER_TOKEN: x.token },
    ...(await options.variables?.({ redis, x })),
  };
  const pipeline = forThisTest(new Pipeline(variables, merged(options.settings), redis.url));
  const client = new Redis(redis.url, { lazyConnect: true }).on('error', () => undefined);
  onTestFinished(() => client.disconnect());

  const written = (name = 'ids'): string[] =>
    readdirSync(pipeline.folder)
      .filter((file) => file.startsWith(`${name}.`))
      .flatMap((file) =>
        readFileSync(join(pipeline.folder, file), 'utf8').split('\n').slice(0, -1),
      );
  return {
    ...{ pipeline, x, redis, client, written },
    reconfigure: (settings) => pipeline.configure(merged(settings)),
    async connected(attempts = 1) {
      await until(async () => {
        const { connected, connections } = await x.stats();
        return connected && connections.length >= attempts;
      });
    },
    async arrived(ids, name) {
      await pipeline.until(() => {
        const present = new Set(written(name));
        return ids.every((id) => present.has(id));
      });
    },
  };
}

function merged(settings: Settings = {}): Settings {
  const quick = Object.entries(QUICK).map(([name, section]): [string, object] => [
    name,
    { ...section, ...settings[name] },
  ]);
  const base = {
    rules: [{ tag: 'papers', domains: ['doi.org'] }],
    outputs: { ids: idFile('ids') },
  };
  return { ...base, ...settings, ...Object.fromEntries(quick) };
}
