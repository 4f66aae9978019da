import { join } from 'node:path';
import {
  startKafka,
  startRedis,
  type KafkaProperties,
  type LocalServer,
  type RedisOptions,
  type ServerOptions,
} from '@amba/servers';
import { tempDir } from './folders.ts';
import { preloading, volatileDisk, type LostWrites } from './volatile-disk.ts';

/** A server of one test's own, which keeps its port and its data over restarts. */
export interface TestServer {
  readonly port: number;
  /** Of the latest process. */
  readonly pid: number;
  readonly dataDir: string;
  /** A crash: kill -9. */
  readonly kill: () => Promise<void>;
  /** A crash that also loses every write that was not synced. It needs the option `powerCuts`. */
  readonly powerCut: (lostWrites?: LostWrites) => Promise<void>;
  /** A clean shutdown. */
  readonly stop: () => Promise<void>;
  /** Kills the server if it is running, and starts it again. */
  readonly restart: (options?: { empty?: boolean }) => Promise<void>;
}

interface PowerCuts {
  /** Watches what the server syncs, for `powerCut()`. It needs Linux and a C compiler. */
  readonly powerCuts?: boolean;
}

export interface TestRedis extends TestServer {
  readonly url: string;
}

export interface TestKafka extends TestServer {
  readonly brokers: string;
}

export async function testRedis(
  options: Pick<RedisOptions, 'maxMemoryBytes' | 'extraArgs' | 'variables'> & PowerCuts = {},
): Promise<TestRedis> {
  const server = await restartable(
    (at) => startRedis({ ...options, ...at }),
    'appendonlydir',
    options,
  );
  return Object.assign(server, { url: `redis://127.0.0.1:${server.port}` });
}

export async function testKafka(
  properties: KafkaProperties = {},
  options: { version?: string } & PowerCuts = {},
): Promise<TestKafka> {
  const server = await restartable(
    (at) => startKafka({ ...options, properties, ...at }),
    'data',
    options,
  );
  return Object.assign(server, { brokers: `127.0.0.1:${server.port}` });
}

/** Properties that send all of a broker's clients through a proxy, not just their first request. */
export function advertising(proxyPort: number): KafkaProperties {
  return { 'advertised.listeners': `PLAINTEXT://127.0.0.1:${proxyPort}` };
}

/** `store` is the folder, within the data folder, in which the server keeps what it is given. */
async function restartable(
  start: (options: ServerOptions) => Promise<LocalServer>,
  store: string,
  { powerCuts, variables }: PowerCuts & Pick<ServerOptions, 'variables'>,
): Promise<TestServer> {
  const disk = powerCuts ? volatileDisk() : undefined;
  let dataDir = tempDir();
  let current: LocalServer;
  let running = false;
  const launch = async (port?: number): Promise<number> => {
    current = await start({ dataDir, port, variables: preloading(disk?.variables, variables) });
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
    get dataDir() {
      return dataDir;
    },
    kill,
    async powerCut(lostWrites) {
      if (!disk) throw new Error('Start the server with { powerCuts: true }');
      await kill();
      disk.cut(join(dataDir, store), lostWrites);
    },
    stop: () => current.stop(),
    async restart({ empty = false } = {}) {
      await kill();
      if (empty) dataDir = tempDir();
      if ((await launch(port)) !== port) throw new Error(`Port ${port} was taken meanwhile`);
    },
  };
}
