import { statSync } from 'node:fs';
import { SECOND, UserError } from '@amba/common';
import type { Format, FormatWatcher, Mapped, ModuleSettings } from '@amba/formats';
import { lineOf, type ReceivedTweet } from '@amba/tweets';
import { ModuleProcess } from './module-process.ts';

const TIME_LIMIT_MS = 10 * SECOND;
const MEMORY_LIMIT_BYTES = 2 ** 30;
/** Loading may read a model or a list, so it gets this many times the limit of one tweet. */
const LOADING_FACTOR = 3;

/** The format that a user's module defines. Whatever the module does costs only the tweet at fault. */
export class UserModule implements Format {
  private readonly limitMs: number;
  private process: ModuleProcess | undefined;
  private changedAt: number | undefined;

  constructor(
    private readonly settings: ModuleSettings,
    private readonly watcher: FormatWatcher = {},
    private readonly program = new URL('./module-host.js', import.meta.url),
  ) {
    this.limitMs = settings.timeLimit ?? TIME_LIMIT_MS;
    this.fileHasChanged();
  }

  /** Rejects, like `load`, if a new process is needed and the module does not load. */
  async map(tweets: readonly ReceivedTweet[]): Promise<Mapped[]> {
    const lines = tweets.map(lineOf);
    const results = await this.mapLines(lines);
    const failed = ({ kind }: Mapped): boolean => kind === 'failure';
    if (!results.some(failed) || !this.fileHasChanged()) return results;
    // The module may have been mended.
    await this.close();
    const again = await this.mapLines(lines.filter((_, at) => failed(results[at]!)));
    return results.map((result) => (failed(result) ? again.shift()! : result));
  }

  /** The running process, or else a new one. */
  async load(): Promise<ModuleProcess> {
    if (this.process && !this.process.ending) return this.process;
    const { module, memoryLimit = MEMORY_LIMIT_BYTES } = this.settings;
    this.process = new ModuleProcess(this.program, module, memoryLimit, this.watcher);
    await this.process.loaded(LOADING_FACTOR * this.limitMs);
    if (!this.process.ending) return this.process;
    throw new UserError(`Cannot load the module ${module}: ${this.process.ending}`);
  }

  async close(): Promise<void> {
    await this.process?.end(this.limitMs);
  }

  private async mapLines(lines: Buffer[]): Promise<Mapped[]> {
    let results: Mapped[] = [];
    while (results.length < lines.length) {
      const earlier = this.process;
      const process = await this.load();
      results = results.concat(await process.map(lines.slice(results.length), this.limitMs));
      // A leak, an earlier tweet's timer or a kill from outside can also end a process. So the
      // tweet in hand is tried again, and is at fault only if it ends a new process by itself.
      if (!process.ending || process.answered > 0 || process === earlier) continue;
      results.push({ kind: 'failure', reason: process.ending });
      this.watcher.onEnding?.(process.ending);
    }
    return results;
  }

  private fileHasChanged(): boolean {
    const before = this.changedAt;
    try {
      this.changedAt = statSync(this.settings.module).ctimeMs;
    } catch {
      // Loading says what is wrong with the file.
    }
    return this.changedAt !== before;
  }
}
