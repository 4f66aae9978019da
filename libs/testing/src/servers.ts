import {
  startKafka,
  startRedis,
  type KafkaProperties,
  type LocalServer,
  type RedisOptions,
} from '@amba/servers';
import { tempDir } from './folders.ts';

/** A server of one test's own, which keeps its port and its data over restarts. */
export interface TestServer {
  readonly port: number;
  /** Of the latest process. */
  readonly pid: number;
  /** A crash: kill -9. */
  readonly kill: () => Promise<void>;
  /** A clean shutdown. */
  readonly stop: () => Promise<void>;
  /** Kills the server if it is running, and starts it again. */
  readonly restart: (options?: { empty?: boolean }) => Promise<void>;
}

export interface TestRedis extends TestServer {
  readonly url: string;
}

export interface TestKafka extends TestServer {
  readonly brokers: string;
}

export async function testRedis(
  options: Pick<RedisOptions, 'maxMemoryBytes' | 'extraArgs'> = {},
): Promise<TestRedis> {
  const server = await restartable((dataDir, port) => startRedis({ ...options, dataDir, port }));
  return Object.assign(server, { url: `redis://127.0.0.1:${server.port}` });
}

export async function testKafka(properties: KafkaProperties = {}): Promise<TestKafka> {
  const server = await restartable((dataDir, port) => startKafka({ properties, dataDir, port }));
  return Object.assign(server, { brokers: `127.0.0.1:${server.port}` });
}

/** Properties that send all of a broker's clients through a proxy, not just their first request. */
export function advertising(proxyPort: number): KafkaProperties {
  return { 'advertised.listeners': `PLAINTEXT://127.0.0.1:${proxyPort}` };
}

async function restartable(
  start: (dataDir: string, port?: number) => Promise<LocalServer>,
): Promise<TestServer> {
  let dataDir = tempDir();
  let current: LocalServer;
  let running = false;
  const launch = async (port?: number): Promise<number> => {
    current = await start(dataDir, port);
    running = true;
    void current.exited.then(() => (running = false));
    return current.port;
  };
  const kill = async (): Promise<void> => {
    if (running) process.kill(current.pid, 'SIGKILL');
    await current.exited;
  };
  const port = await launch();
  return {
    port,
    get pid() {
      return current.pid;
    },
    kill,
    stop: () => current.stop(),
    async restart({ empty = false } = {}) {
      await kill();
      if (empty) dataDir = tempDir();
      if ((await launch(port)) !== port) throw new Error(`Port ${port} was taken meanwhile`);
    },
  };
}
