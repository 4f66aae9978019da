import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { UserError, withDeadline } from '@amba/common';
import type { ArgumentsOf, Operation, Reply, Request, ResultOf } from './operations.ts';

const CLOSE_LIMIT_MS = 800;

export interface ThreadSettings {
  readonly path: string;
  /** Makes the file if there is none. */
  readonly create?: boolean;
  /** How long one call may take. */
  readonly timeoutMs: number;
}

/**
 * The collection, used from a thread of its own, so that a slow disk or another writer's lock holds
 * up nothing else in the process. The thread starts with the first call, and calls take turns.
 */
export class CollectionThread {
  private worker?: Worker;
  private queue: Promise<unknown> = Promise.resolve();
  /** Rejects the calls that have no answer yet. */
  private readonly waiting = new Set<(error: Error) => void>();
  private closed = false;

  constructor(private readonly settings: ThreadSettings) {}

  /** A call that is overdue cannot be stopped, so it may still take effect. */
  async call<Name extends Operation>(
    name: Name,
    ...args: ArgumentsOf<Name>
  ): Promise<ResultOf<Name>> {
    const { path, timeoutMs } = this.settings;
    let giveUp!: (error: Error) => void;
    const turn = new Promise<unknown>((resolve, reject) => {
      this.waiting.add((giveUp = reject));
      this.queue = this.queue
        .then(() => this.waiting.has(reject) && this.ask({ name, args }))
        .then(resolve, reject);
    });
    try {
      return (await withDeadline(turn, timeoutMs, `The disk of ${path}`)) as ResultOf<Name>;
    } finally {
      this.waiting.delete(giveUp);
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    const ended = this.queue.then(() => this.end());
    await withDeadline(ended, CLOSE_LIMIT_MS, 'closing').catch(() => this.worker?.unref());
    for (const giveUp of this.waiting) giveUp(closedError());
  }

  private async ask(request: Request): Promise<unknown> {
    if (this.closed) throw closedError();
    const worker = (this.worker ??= this.start());
    worker.postMessage(request);
    const [reply] = (await once(worker, 'message')) as [Reply];
    if (reply.kind === 'done') return reply.result;
    if (reply.kind !== 'locked') await this.end();
    if (reply.kind === 'moved') return this.ask(request);
    throw new UserError(reply.reason);
  }

  private async end(): Promise<void> {
    if (!this.worker) return;
    this.worker.postMessage({ name: 'close' } satisfies Request);
    await once(this.worker, 'exit');
  }

  private start(): Worker {
    const { path, create, timeoutMs } = this.settings;
    // package.json says where the built program is.
    const worker = new Worker(createRequire(import.meta.url).resolve('#collection-thread'), {
      // Early, so that the failure names the lock and not the disk.
      workerData: { path, create, patienceMs: timeoutMs / 3 },
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
    const forget = (): void => void (this.worker === worker && (this.worker = undefined));
    return worker.on('error', forget).on('exit', forget);
  }
}

const closedError = (): Error => new Error('the collection is closed');
