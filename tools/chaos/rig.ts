import { join } from 'node:path';
import { ROLES, type Role } from '@amba/health';
import {
  advertising,
  startProxy,
  startSimulator,
  tempDir,
  testKafka,
  testRedis,
  type Simulator,
  type TestKafka,
  type TestProxy,
  type TestRedis,
} from '@amba/testing';
import { Pipeline, type Running } from '../pipeline.ts';
import { FILES_FOLDER, REDIS_BYTES, SETTINGS, TIME_SCALE } from './settings.ts';

/** The second fetcher stands by, and takes over when the first is out of reach. */
const FIRST_CREW: Role[] = ['monitor', 'parser', 'parser', 'fetcher', 'fetcher'];

/** One `run` supervisor with its worker. */
export interface Member extends Running {
  readonly id: string;
  readonly role: Role;
}

/** The collector, its servers and the simulator, with a proxy on every connection between them. */
export class Rig {
  x!: Simulator;
  redis!: TestRedis;
  kafka!: TestKafka;
  toX!: TestProxy;
  toKafka!: TestProxy;
  /** Each role has its own way to Redis, so that one can be cut off while the others are not. */
  readonly toRedis = {} as Record<Role, TestProxy>;
  pipeline!: Pipeline;
  readonly crew = new Set<Member>();
  readonly redisFolder = tempDir();
  private readonly started: (() => Promise<void>)[] = [];

  get filesFolder(): string {
    return join(this.pipeline.folder, FILES_FOLDER);
  }

  async start(seed: number, program?: string): Promise<void> {
    await this.startServers(seed);
    const variables = {
      TWITTER_BEARER_TOKEN: this.x.token,
      TWITTER_API_URL: `http://127.0.0.1:${this.toX.port}`,
      KAFKA_BROKERS: `127.0.0.1:${this.toKafka.port}`,
      REDIS_URL: this.redis.url,
    };
    this.pipeline = this.own(new Pipeline(variables, SETTINGS));
    if (program) this.pipeline.program = program;
    for (const role of FIRST_CREW) await this.hire(role);
  }

  async hire(role: Role): Promise<void> {
    const REDIS_URL = `redis://127.0.0.1:${this.toRedis[role].port}`;
    this.crew.add({ ...(await this.pipeline.run(role, { REDIS_URL })), role });
  }

  /** Ends whatever has been started, also after a start that failed half-way. */
  async stop(): Promise<void> {
    for (const stop of this.started.splice(0).reverse()) await stop();
  }

  private async startServers(seed: number): Promise<void> {
    const limits = { keepAliveMs: 500, timeScale: TIME_SCALE, cap: Number.MAX_SAFE_INTEGER };
    this.x = this.own(await startSimulator({ seed, ...limits }));
    this.toX = this.own(await startProxy(Number(new URL(this.x.url).port)));

    // Redis keeps the append-only files that a rewrite has replaced: they show all that reached it.
    const extraArgs = ['--dir', this.redisFolder, '--aof-disable-auto-gc', 'yes'];
    this.redis = this.own(await testRedis({ maxMemoryBytes: REDIS_BYTES, extraArgs }));
    for (const role of ROLES) this.toRedis[role] = this.own(await startProxy(this.redis.port));

    this.toKafka = this.own(await startProxy(() => this.kafka.port));
    // After a crash the broker reads its latest segments again, which small ones keep short.
    const segments = { 'log.segment.bytes': 32 * 1024 * 1024 };
    this.kafka = await testKafka({ ...advertising(this.toKafka.port), ...segments });
    this.started.push(this.kafka.kill);
  }

  private own<Part extends { stop(): Promise<void> }>(part: Part): Part {
    this.started.push(() => part.stop());
    return part;
  }
}
