import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Role } from '@amba/health';
import type { TestProxy } from '@amba/testing';
import { childrenOf, familyOf, signalAll } from './processes.ts';

export interface Workplace {
  program: string;
  folder: string;
  logFile: string;
  variables: NodeJS.ProcessEnv;
}

/** One `run` supervisor with its worker, and their own way to Redis. */
export class Member {
  private supervisor!: ChildProcess;
  private exited!: Promise<unknown>;

  constructor(
    readonly role: Role,
    readonly toRedis: TestProxy,
    private readonly workplace: Workplace,
  ) {
    this.start();
  }

  get ended(): boolean {
    return this.supervisor.exitCode !== null || this.supervisor.signalCode !== null;
  }

  /** The supervisor, its worker, and whatever that has started. */
  get pids(): number[] {
    return this.ended ? [] : familyOf(this.supervisor.pid!);
  }

  get workerPid(): number | undefined {
    return this.ended ? undefined : childrenOf(this.supervisor.pid!)[0];
  }

  start(): void {
    const { program, folder, logFile, variables } = this.workplace;
    const { PATH, HOME } = process.env;
    const log = openSync(logFile, 'a');
    this.supervisor = spawn(process.execPath, [program, 'run', this.role], {
      cwd: folder,
      env: { PATH, HOME, ...variables, REDIS_URL: `redis://127.0.0.1:${this.toRedis.port}` },
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    this.exited = once(this.supervisor, 'exit');
  }

  async stop(): Promise<void> {
    this.supervisor.kill('SIGTERM');
    await this.exited;
  }

  /** As when its host is lost. The signals are sent before this returns. */
  async kill(): Promise<void> {
    // Frozen first, so that no worker is started between the look and the kill.
    this.supervisor.kill('SIGSTOP');
    signalAll(this.pids, 'SIGKILL');
    await this.exited;
  }
}
