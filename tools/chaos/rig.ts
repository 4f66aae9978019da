import { mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Role } from '@amba/health';
import {
  advertising,
  preloading,
  startProxy,
  startSimulator,
  testKafka,
  testRedis,
  type LedgerTweet,
  type Simulator,
  type TestKafka,
  type TestProxy,
  type TestRedis,
} from '@amba/testing';
import { Pipeline } from '../pipeline.ts';
import { Machine } from './machine.ts';
import { Member, type Workplace } from './member.ts';
import { DISK, MODULE, MODULE_FILE, REDIS_BYTES, SETTINGS, TIME_SCALE } from './settings.ts';
import { Traffic } from './traffic.ts';

/** The second fetcher stands by, and takes over when the first is out of reach. */
const FIRST_CREW: Role[] = ['monitor', 'parser', 'parser', 'fetcher', 'fetcher'];

const REDIS_SETTINGS = {
  // Redis keeps the append-only files that a rewrite has replaced: they show all that reached it.
  'aof-disable-auto-gc': 'yes',
  // These keep restarts and the start of a replica short.
  'auto-aof-rewrite-min-size': '16mb',
  rdbcompression: 'yes',
  'repl-diskless-sync-delay': '0',
};

export interface RigOptions {
  seed: number;
  /** Another build of the amba-twitter command. */
  program?: string;
  /** Power cuts, clock steps and a full log disk need this, and it needs a C compiler. */
  emulateMachine?: boolean;
}

/** The collector, its servers and the simulator, with a proxy on every connection between them. */
export class Rig {
  x!: Simulator;
  /** The primary. A failover replaces it. */
  redis!: TestRedis;
  kafka!: TestKafka;
  toX!: TestProxy;
  toKafka!: TestProxy;
  /** The suite's own way to the primary. */
  toRedis!: TestProxy;
  pipeline!: Pipeline;
  readonly machine?: Machine;
  readonly traffic = new Traffic();
  readonly crew = new Set<Member>();
  /** Of every Redis that there has been. */
  readonly redisFolders: string[] = [];
  /** The tweets that were made to break the user's module. They are not in the simulator's ledger. */
  readonly poisoned: LedgerTweet[] = [];
  private workplace!: Workplace;
  private readonly started: (() => Promise<void>)[] = [];

  constructor(private readonly options: RigOptions) {
    if (options.emulateMachine) this.machine = new Machine();
  }

  get diskFolder(): string {
    return join(this.pipeline.folder, DISK);
  }

  /** What the workers and their supervisors print. */
  get logFile(): string {
    return join(this.pipeline.folder, 'workers.log');
  }

  async start(): Promise<void> {
    await this.startServers();
    const variables = {
      TWITTER_BEARER_TOKEN: this.x.token,
      TWITTER_API_URL: `http://127.0.0.1:${this.toX.port}`,
      KAFKA_BROKERS: `127.0.0.1:${this.toKafka.port}`,
      REDIS_URL: `redis://127.0.0.1:${this.toRedis.port}`,
      AMBA_DATA_DIR: `${DISK}/data`,
      MONITOR_PORT: '0',
    };
    const { folder, program } = (this.pipeline = this.own(new Pipeline(variables, SETTINGS)));
    writeFileSync(join(folder, MODULE_FILE), MODULE);
    mkdirSync(this.diskFolder);
    this.workplace = {
      program: this.options.program ?? program,
      folder,
      logFile: this.logFile,
      variables: preloading(variables, this.machine?.variables, this.machine?.disk.variables),
    };
    for (const role of FIRST_CREW) await this.hire(role);
  }

  members(role: Role): Member[] {
    return [...this.crew].filter((member) => member.role === role);
  }

  async hire(role: Role): Promise<Member> {
    const toRedis = await startProxy(
      () => this.redis.port,
      () => this.traffic.tapRedis(member),
    );
    const member: Member = new Member(role, this.own(toRedis), this.workplace);
    this.started.push(() => member.kill());
    this.crew.add(member);
    return member;
  }

  async startRedis(): Promise<TestRedis> {
    const redis = await testRedis({
      maxMemoryBytes: REDIS_BYTES,
      extraArgs: Object.entries(REDIS_SETTINGS).flatMap(([name, value]) => [`--${name}`, value]),
      powerCuts: this.options.emulateMachine,
      variables: this.machine?.variables,
    });
    this.started.push(redis.kill);
    this.redisFolders.push(redis.dataDir);
    return redis;
  }

  /** Ends whatever has been started, also after a start that failed half-way. */
  async stop(): Promise<void> {
    for (const stop of this.started.splice(0).reverse()) await stop();
  }

  /** Moves the files of the workers and of the servers to a folder that outlasts this process. */
  async keep(): Promise<string> {
    await this.stop();
    const kept = mkdtempSync(join(tmpdir(), 'amba-chaos-'));
    renameSync(this.pipeline.folder, join(kept, 'pipeline'));
    renameSync(this.kafka.dataDir, join(kept, 'kafka'));
    this.redisFolders.forEach((folder, at) => renameSync(folder, join(kept, `redis-${at + 1}`)));
    return kept;
  }

  private async startServers(): Promise<void> {
    const { seed, emulateMachine: powerCuts } = this.options;
    const limits = { keepAliveMs: 500, timeScale: TIME_SCALE, cap: Number.MAX_SAFE_INTEGER };
    this.x = this.own(await startSimulator({ seed, ...limits }));
    this.toX = this.own(await startProxy(Number(new URL(this.x.url).port)));

    this.redis = await this.startRedis();
    this.toRedis = this.own(await startProxy(() => this.redis.port));

    const tapKafka = this.traffic.tapKafka.bind(this.traffic);
    this.toKafka = this.own(await startProxy(() => this.kafka.port, tapKafka));
    // After a crash the broker reads its latest segments again, which small ones keep short.
    const segments = { 'log.segment.bytes': 16 * 1024 * 1024 };
    this.kafka = await testKafka({ ...advertising(this.toKafka.port), ...segments }, { powerCuts });
    this.started.push(this.kafka.kill);
  }

  private own<Part extends { stop(): Promise<void> }>(part: Part): Part {
    this.started.push(() => part.stop());
    return part;
  }
}
