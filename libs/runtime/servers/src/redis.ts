import { LOOPBACK } from './ports.ts';
import { ensurePrograms } from './programs.ts';
import { run, script } from './run.ts';
import { startServer, type LocalServer, type ServerOptions } from './server.ts';

export interface RedisOptions extends ServerOptions {
  /** Past this, Redis refuses writes. There is no limit by default. */
  readonly maxMemoryBytes?: number;
  /** More arguments for redis-server, which win over ours. */
  readonly extraArgs?: readonly string[];
  /** Told when a torn end was cut off the append-only file, and where its copy is. */
  readonly onRepair?: (report: string) => void;
}

export interface LocalRedis extends LocalServer {
  readonly url: string;
}

const SETTINGS = {
  bind: LOOPBACK,
  'maxmemory-policy': 'noeviction',
  appendonly: 'yes',
  // Redis answers only when the write is on disk.
  appendfsync: 'always',
  save: '',
  // Tweets pass through, so the file grows fast while little is held: rewrite it seldom and plainly.
  'auto-aof-rewrite-min-size': '256mb',
  rdbcompression: 'no',
};

/** Starts a durable redis-server on loopback, installing it first if it is missing. */
export async function startRedis(options: RedisOptions): Promise<LocalRedis> {
  const { maxMemoryBytes: maxmemory = 0, extraArgs = [], onRepair, signal } = options;
  await ensurePrograms(['redis'], signal);
  const prepare = async (dir: string, port: number): Promise<string[]> => {
    const report = await run('start Redis', [...script('repair-redis'), dir], options);
    if (report) onRepair?.(report.trim());
    const settings = Object.entries({ ...SETTINGS, dir, port, maxmemory });
    const args = settings.flatMap(([name, value]) => [`--${name}`, String(value)]);
    return ['redis-server', ...args, ...extraArgs];
  };
  const readyText = 'Ready to accept connections';
  const server = await startServer({ name: 'Redis', readyText, prepare }, options);
  return { ...server, url: `redis://${LOOPBACK}:${server.port}` };
}
