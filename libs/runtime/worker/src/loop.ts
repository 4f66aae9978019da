import { describeError, SECOND, sleep } from '@amba/common';
import type { Log } from '@amba/ports';
import { recurring } from './log.ts';

const SLACK_MS = 2 * SECOND;

/**
 * One of a worker's loops. Before each step it says how long that step may take, and heartbeats
 * say whether it has kept to that. Without it, a timer would go on beating for a loop that is stuck.
 */
export class Loop {
  private dueAt = 0;

  constructor(
    private readonly stallAfterMs: number,
    readonly signal: AbortSignal,
    private readonly log: Log,
  ) {
    this.expect(0);
  }

  get dueInMs(): number {
    return this.dueAt - performance.now();
  }

  /** Says that the next step may take this long. */
  expect(durationMs: number): void {
    this.dueAt = performance.now() + Math.max(this.stallAfterMs, durationMs + SLACK_MS);
  }

  extend(durationMs: number): void {
    this.dueAt += durationMs;
  }

  async sleep(durationMs: number): Promise<void> {
    this.expect(durationMs);
    await sleep(durationMs, this.signal);
    this.expect(0);
  }

  /** Runs a chore until the worker stops. A failure is logged, and the next round tries again. */
  async repeat(everyMs: number, failure: string, chore: () => Promise<void>): Promise<void> {
    const warn = recurring(this.log, failure);
    while (!this.signal.aborted) {
      await chore().catch((error: unknown) => this.signal.aborted || warn(describeError(error)));
      await this.sleep(everyMs);
    }
  }
}
