import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseConfig, type Config } from '@amba/config';
import { judgeWorkers, statusOf, type Role, type Status, type WorkerStatus } from '@amba/health';
import { Connection, observe } from '@amba/redis';
import { distPath, tempDir, until } from '@amba/testing';
import { stringify } from 'yaml';

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A long-running `amba-twitter` command. */
export interface Running {
  readonly child: ChildProcess;
  /** Sends the signal, TERM by default, and resolves with the exit code. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

/** The built product in a folder of its own, driven as an operator would: by commands and settings. */
export class Pipeline {
  readonly folder = tempDir();
  /** What every long-running command has printed so far. */
  output = '';
  /** The command to run. It loads its workers from the folder that it lies in. */
  program = distPath('amba-twitter');
  config!: Config;
  private readonly running: Running[] = [];
  private readonly redis: Connection;

  /** `variables` are the whole environment. `redisUrl` is our own way to Redis, past any proxy. */
  constructor(
    private readonly variables: Record<string, string>,
    settings: object,
    redisUrl = variables.REDIS_URL,
  ) {
    this.configure(settings);
    this.redis = new Connection({ redis: { timeout: this.config.redis.timeout, url: redisUrl } });
  }

  configure(settings: object): void {
    writeFileSync(join(this.folder, 'amba-twitter.yaml'), stringify(settings));
    const { variables, folder: baseDir } = this;
    this.config = parseConfig({ variables, settings, origin: 'settings', baseDir });
  }

  async command(...args: string[]): Promise<Outcome> {
    const child = this.spawn(args);
    const [stdout, stderr] = await Promise.all([
      text(child.stdout!),
      text(child.stderr!),
      once(child, 'close'),
    ]);
    return { code: child.exitCode, stdout, stderr };
  }

  start(args: string[], variables: Record<string, string> = {}): Running {
    const child = this.spawn(args, variables);
    const exited = once(child, 'exit');
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding('utf8').on('data', (chunk: string) => (this.output += chunk));
    }
    const stop = async (signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> => {
      child.kill(signal);
      await exited;
      return child.exitCode;
    };
    this.running.push({ child, stop });
    return { child, stop };
  }

  /** Starts one more supervised worker, and resolves once it is past starting. */
  async run(role: Role, variables?: Record<string, string>): Promise<Running & { id: string }> {
    const known = new Set((await this.status()).workers.map(({ id }) => id));
    const running = this.start(['run', role], variables);
    const { id } = await this.worker(
      (worker) => worker.role === role && !known.has(worker.id) && worker.state !== 'starting',
    );
    return { ...running, id };
  }

  /** What `status --json` would print, without the cost of a process. */
  async status(): Promise<Status> {
    const observation = await observe(this.redis);
    const verdicts = judgeWorkers(observation.snapshot, this.config.monitor);
    return statusOf(observation, verdicts, this.config);
  }

  /** Waits until the status gives the condition a truthy value. A failure shows the latest log. */
  async until<T>(condition: (status: Status) => T, timeoutMs?: number): Promise<NonNullable<T>> {
    try {
      const what = String(condition);
      return (await until(async () => condition(await this.status()), { what, timeoutMs }))!;
    } catch (error) {
      const status = JSON.stringify(await this.status().catch(() => 'unknown'));
      throw new Error(`${String(error)}\n${status}\n${this.output.slice(-4000)}`, { cause: error });
    }
  }

  worker(matches: (worker: WorkerStatus) => boolean, timeoutMs?: number): Promise<WorkerStatus> {
    return this.until(({ workers }) => workers.find(matches), timeoutMs);
  }

  async stop(): Promise<void> {
    await Promise.all(this.running.map((running) => running.stop()));
    this.redis.close();
  }

  private spawn(args: string[], variables: Record<string, string> = {}): ChildProcess {
    const { PATH, HOME } = process.env;
    return spawn(process.execPath, [this.program, ...args], {
      cwd: this.folder,
      env: { PATH, HOME, MONITOR_PORT: '0', ...this.variables, ...variables },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
  }
}

/** The default thresholds, shrunk so that a fault plays out in seconds. */
export const QUICK = {
  x: { timeScale: 0.02, silenceLimit: '3s' },
  gaps: { overlap: '5s' },
  redis: { timeout: '1500ms' },
  kafka: { timeout: '3s' },
  monitor: {
    checkEvery: '200ms',
    stallAfter: '4s',
    killAfter: '2s',
    noProgressAfter: '6s',
    outageAfter: '1s',
    recoveredAfter: '500ms',
  },
};
