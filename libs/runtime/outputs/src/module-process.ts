import { fork, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { describeError, duration, LineFramer, MINUTE } from '@amba/common';
import type { FormatWatcher, Mapped } from '@amba/formats';
import { RECORD_MARK, REPLY_FD, type Reply, type Request } from './module-messages.ts';

const TICK_MS = 100;
/** What Node itself may take to start on a busy machine. */
const START_MS = MINUTE;
const RECORD_BYTE = RECORD_MARK.charCodeAt(0);

/** One process that runs a user's module. Not a thread, which could neither be bounded nor always ended. */
export class ModuleProcess {
  /** Why the process is gone, once it is. */
  ending: string | undefined;
  /** How many tweets it has answered. */
  answered = 0;
  private readonly child: ChildProcess;
  private results: Mapped[] = [];
  private lastWords: string | undefined;
  private silentMs = 0;
  private wake = (): void => undefined;

  constructor(
    program: URL,
    path: string,
    memoryBytes: number,
    private readonly watcher: FormatWatcher,
  ) {
    this.child = fork(program, [path, String(memoryBytes)], {
      execArgv: [`--max-old-space-size=${Math.ceil(memoryBytes / 2 ** 20)}`],
      serialization: 'advanced',
      stdio: ['ignore', 'inherit', 'inherit', 'ipc', 'pipe'],
    });
    const replies = this.child.stdio[REPLY_FD] as Socket | undefined;
    const framer = new LineFramer(Infinity);
    replies?.on('data', (chunk: Buffer) => framer.push(chunk).forEach((line) => this.hear(line)));
    replies?.on('error', () => undefined);
    this.child.on('error', (error) => this.noteEnding(describeError(error)));
    this.child.on('exit', (code, signal) => {
      const reason = signal ? `it was killed by ${signal}` : `it exited with code ${code}`;
      // Not "close", which a process that the module started can put off. Its last lines come first.
      setTimeout(() => setImmediate(() => this.noteEnding(reason)), 1);
    });
    // Only a wait keeps our own process alive. When that ends, so does this one.
    for (const handle of [this.child, this.child.channel, replies]) handle?.unref();
  }

  /** Resolves when the module is loaded, or the process has ended. */
  loaded(limitMs: number): Promise<void> {
    this.silentMs = -START_MS;
    return this.wait(limitMs);
  }

  /** The results, in order. They stop short if the process ends. `limitMs` is for each line. */
  async map(lines: Buffer[], limitMs: number): Promise<Mapped[]> {
    await this.ask(lines, limitMs);
    return this.results.splice(0);
  }

  /** Lets the module finish what it has begun, for so long. */
  async end(limitMs: number): Promise<void> {
    if (!this.ending) await this.ask('end', limitMs);
  }

  private ask(request: Request, limitMs: number): Promise<void> {
    // If the process has just died, its exit says more than the error would.
    this.child.send(request, () => undefined);
    this.silentMs = 0;
    return this.wait(limitMs);
  }

  /** Ticks are counted, so that a machine that slept or froze is not held against the module. */
  private async wait(limitMs: number): Promise<void> {
    const ticker = setInterval(() => {
      this.watcher.onWait?.();
      this.silentMs += TICK_MS;
      if (this.silentMs <= limitMs) return;
      this.lastWords ??= `it took over ${duration(limitMs)}`;
      this.child.kill('SIGKILL');
    }, TICK_MS);
    await new Promise<void>((resolve) => (this.wake = resolve));
    clearInterval(ticker);
  }

  private hear(line: Buffer): void {
    if (line[0] === RECORD_BYTE)
      return this.add({ kind: 'record', record: line.toString('utf8', 1) });
    const reply = JSON.parse(line.toString()) as Reply;
    if (reply.kind === 'ending') this.lastWords ??= reply.reason;
    else if (reply.kind === 'loading') this.silentMs = 0;
    else if (reply.kind === 'late') this.noteLate(reply);
    else if (reply.kind !== 'ready') this.add(reply);
    else if (!this.lastWords) this.wake();
  }

  private add(result: Mapped): void {
    this.results.push(result);
    this.answered++;
    this.silentMs = 0;
  }

  private noteLate({ call, reason, tweetId, line }: Reply & { kind: 'late' }): void {
    const at = call - (this.answered - this.results.length);
    if (at >= 0) this.results[at] = { kind: 'failure', reason };
    else this.watcher.onLateFailure?.({ tweetId, reason, line: Buffer.from(line, 'base64') });
  }

  private noteEnding(reason: string): void {
    this.ending ??= this.lastWords ?? reason;
    this.child.stdio[REPLY_FD]?.destroy();
    this.wake();
  }
}
