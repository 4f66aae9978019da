import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '@amba/common';
import { collectionPath, loadConfig, parseConfig, withCollection, type Config } from '@amba/config';

/** What `up` or `demo` leaves in the data folder, so that commands in another terminal find it. */
export interface Running {
  /** The sections of the settings that its flags replaced. */
  overrides: object;
  /** The servers that it started. Configured ones are never written down: they may hold passwords. */
  redisUrl?: string;
  brokers?: string;
  simulatorUrl?: string;
  /** The demo's temporary data folder. */
  dataDir?: string;
}

export type Mode = 'up' | 'demo';

export interface TargetFlags {
  demo?: boolean;
}

/** Returns the function that takes the note away again. */
export function announce(dataDir: string, mode: Mode, running: Running): () => void {
  const file = join(dataDir, `${mode}.json`);
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  writeFileSync(file, JSON.stringify({ pid: process.pid, ...running }), { mode: 0o600 });
  return () => rmSync(file, { force: true });
}

function find(dataDir: string, mode: Mode): Running | undefined {
  const file = join(dataDir, `${mode}.json`);
  if (!existsSync(file)) return undefined;
  try {
    const running = JSON.parse(readFileSync(file, 'utf8')) as Running & { pid: number };
    // Signal 0 only asks whether the process exists.
    process.kill(running.pid, 0);
    return running;
  } catch {
    return undefined;
  }
}

export function upConfig({ overrides, redisUrl, brokers }: Running): Config {
  const config = withCollection(loadConfig(overrides));
  const { redis, kafka } = config;
  return {
    ...config,
    redis: redis.url ? redis : { ...redis, url: redisUrl, bundled: redisUrl !== undefined },
    // Whatever is set for a real cluster's TLS and login does not fit the local broker.
    kafka:
      kafka.brokers.length > 0 || !brokers
        ? kafka
        : { brokers: [brokers], timeoutMs: kafka.timeoutMs },
  };
}

/** Reads no `.env` and no settings file, so that synthetic tweets cannot reach a real output. */
export function demoConfig({
  overrides,
  redisUrl,
  brokers,
  simulatorUrl,
  dataDir,
}: Running): Config {
  const harmless = ['MONITOR_HOST', 'MONITOR_PORT', 'LOG_LEVEL', 'AMBA_DATA_DIR', 'KAFKA_VERSION'];
  return parseConfig({
    variables: {
      ...Object.fromEntries(harmless.map((name) => [name, process.env[name] || undefined])),
      TWITTER_BEARER_TOKEN: 'simulator',
      TWITTER_API_URL: simulatorUrl,
      REDIS_URL: redisUrl,
      KAFKA_BROKERS: brokers,
      ...(dataDir && { AMBA_DATA_DIR: dataDir }),
    },
    settings: { rules: [{ preset: 'publishers' }], ...overrides },
    origin: '',
    baseDir: process.cwd(),
  });
}

/**
 * The configuration of the pipeline that a command is meant for: the configured one, with the
 * servers of a running `up`, or else a running demo if the command could do nothing otherwise.
 */
export function targetConfig(
  flags: TargetFlags,
  needs: 'redis' | 'token' | 'collection' = 'redis',
  overrides: object = {},
): Config {
  const withOverrides = (running: Running): Running => ({
    ...running,
    overrides: { ...running.overrides, ...overrides },
  });
  const demo = find(demoConfig({ overrides: {} }).dataDir, 'demo');
  if (flags.demo) {
    if (demo) return demoConfig(withOverrides(demo));
    throw new UserError('No "amba-twitter demo" is running in this folder.');
  }
  const config = loadConfig(overrides);
  const up = find(config.dataDir, 'up');
  if (up) return upConfig(withOverrides(up));
  const has = {
    redis: config.redis.url,
    token: config.x.token,
    collection: existsSync(collectionPath(config)),
  };
  if (!demo || has[needs]) return config;
  console.error('Using the running demo.');
  return demoConfig(withOverrides(demo));
}
