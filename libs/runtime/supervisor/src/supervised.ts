import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { describeError, duration, sleep } from '@amba/common';
import type { Config } from '@amba/config';
import {
  waitAfterCrashMs,
  type Order,
  type Restart,
  type Role,
  type WorkerRecord,
} from '@amba/health';
import type { Assignment, Logger, Message } from '@amba/worker';
import { forkProgram } from './programs.ts';

const KEPT_HISTORY = 20;

export interface Surroundings {
  /** The configuration for a process that starts now, and why it is an earlier one if it is. */
  config(): { config: Config; problem?: string };
  settingsOf(role: Role): WorkerRecord['settings'];
  now(): number;
  onChange(): void;
  log: Logger;
}

type Ending = Omit<Restart, 'at'>;

/** Keeps one worker running, as one child process after another. */
export class Supervised {
  readonly record: Omit<WorkerRecord, 'beatAt'>;
  private readonly finished: Promise<void>;
  private stopped = false;
  private memo: unknown;
  /** Ends the current process, or the wait for the next one. */
  private interrupt: (ending?: Ending) => void = () => undefined;

  constructor(
    role: Role,
    private readonly around: Surroundings,
  ) {
    const id = `${role}-${randomBytes(3).toString('hex')}`;
    const times = { createdAt: around.now(), startedAt: around.now() };
    this.record = { id, role, host: hostname(), pid: null, ...times, restarts: 0, history: [] };
    this.finished = this.run();
  }

  obey({ pid, ...ending }: Order): void {
    if (pid === this.record.pid || ending.kind === 'operator') this.interrupt(ending);
  }

  stop(): Promise<void> {
    this.stopped = true;
    this.interrupt();
    return this.finished;
  }

  private async run(): Promise<void> {
    const { record, around } = this;
    while (!this.stopped) {
      const { config, problem } = around.config();
      record.configProblem = problem;
      record.settings = around.settingsOf(record.role);
      const ending = await this.runProcess(config);
      if (this.stopped) return;
      record.pid = null;
      record.restarts += 1;
      record.history = [...record.history, { ...ending, at: around.now() }].slice(-KEPT_HISTORY);
      const crashed = ending.kind === 'crash';
      const waitMs = crashed ? waitAfterCrashMs(record.history, config.monitor, around.now()) : 0;
      around.log.warn(
        { worker: record.id, ...ending, in: duration(waitMs) },
        'restarting a worker',
      );
      const impatience = new AbortController();
      this.interrupt = () => impatience.abort();
      await sleep(waitMs, impatience.signal);
    }
  }

  /** Resolves when the process is gone, so two of one worker never run together. */
  private runProcess(config: Config): Promise<Ending> {
    const { record, around } = this;
    const child = forkProgram(record.role);
    const assignment: Assignment = { id: record.id, config, memo: this.memo };
    let ending: Ending | undefined;
    let killer: NodeJS.Timeout | undefined;
    this.interrupt = (reason) => {
      ending ??= reason;
      child.kill('SIGTERM');
      killer ??= setTimeout(() => child.kill('SIGKILL'), config.monitor.killAfter);
    };
    child.on('message', (message: Message) => {
      if ('memo' in message) this.memo = message.memo;
      else ending ??= { kind: 'crash', reason: message.fatal };
    });
    child.on('spawn', () => child.send(assignment, () => undefined));
    child.on('error', (error) => (ending ??= { kind: 'crash', reason: describeError(error) }));
    const watchdog = record.role === 'monitor' ? this.watchMonitor(child, config) : undefined;
    Object.assign(record, { pid: child.pid ?? null, startedAt: around.now() });
    around.onChange();

    return new Promise((resolve) => {
      child.on('close', (code, signal) => {
        clearTimeout(killer);
        clearInterval(watchdog);
        const reason = signal ? `it was killed by ${signal}` : `it exited with code ${code}`;
        resolve(ending ?? { kind: 'crash', reason });
      });
    });
  }

  /** Nobody else watches the monitor. Ticks are counted, so that our own freeze is not held against it. */
  private watchMonitor(child: ChildProcess, { monitor, redis }: Config): NodeJS.Timeout {
    const limitMs = Math.max(monitor.stallAfter, 2 * redis.timeout + monitor.checkEvery);
    let silentMs = 0;
    child.on('message', () => (silentMs = 0));
    return setInterval(() => {
      silentMs += monitor.checkEvery;
      if (silentMs <= limitMs) return;
      this.interrupt({ kind: 'stall', reason: `its loop stood still for ${duration(silentMs)}` });
    }, monitor.checkEvery);
  }
}
