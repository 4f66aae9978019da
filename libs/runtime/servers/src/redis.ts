import { LOOPBACK } from './ports.ts';
import { ensurePrograms } from './programs.ts';
import { startServer, type LocalServer, type ServerOptions } from './server.ts';

export interface RedisOptions extends ServerOptions {
  /** Past this, Redis refuses writes. There is no limit by default. */
  readonly maxMemoryBytes?: number;
  /** More arguments for redis-server, which win over ours. */
  readonly extraArgs?: readonly string[];
}

export interface LocalRedis extends LocalServer {
  readonly url: string;
}

const SETTINGS = {
  bind: LOOPBACK,
  'maxmemory-policy': 'noeviction',
  appendonly: 'yes',
  appendfsync: 'everysec',
  save: '',
  // Tweets pass through, so the file grows fast while little is held: rewrite it seldom and plainly.
  'auto-aof-rewrite-min-size': '256mb',
  rdbcompression: 'no',
};

/** Starts a durable redis-server on loopback, installing it first if it is missing. */
export async function startRedis(options: RedisOptions): Promise<LocalRedis> {
  const { maxMemoryBytes: maxmemory = 0, extraArgs = [], signal } = options;
  await ensurePrograms(['redis'], signal);
  const prepare = (dir: string, port: number): string[] => {
    const settings = Object.entries({ ...SETTINGS, dir, port, maxmemory });
    const args = settings.flatMap(([name, value]) => [`--${name}`, String(value)]);
    return ['redis-server', ...args, ...extraArgs];
  };
  const readyText = 'Ready to accept connections';
  const server = await startServer({ name: 'Redis', readyText, prepare }, options);
  return { ...server, url: `redis://${LOOPBACK}:${server.port}` };
}
