import { hash } from 'node:crypto';
import { document, type Trouble } from '@amba/redis';
import type { Worker } from '@amba/worker';
import {
  afterAttempt,
  afterFailure,
  afterStableConnection,
  FRESH_PACING,
  nextAttemptAt,
  type Pacing,
  type XError,
} from '@amba/x';

const stored = document<Pacing & { request: string }>('pacing');

/** Keeps the pacing in memory, so that it works without Redis, and in Redis, so that it outlives us. */
export class Pacer {
  private pacing = FRESH_PACING;
  private readonly request: string;

  constructor(private readonly worker: Worker) {
    const { x, fields } = worker.config;
    this.request = hash('sha256', JSON.stringify([x.token, x.apiUrl, fields])).slice(0, 12);
  }

  get trouble(): Trouble | undefined {
    return this.pacing.trouble;
  }

  get failingSince(): number | undefined {
    return this.pacing.failingSince;
  }

  get nextAttemptAt(): number {
    return nextAttemptAt(this.pacing, this.worker.config.x.timeScale);
  }

  async load(): Promise<void> {
    const saved = await stored.read(this.worker.redis);
    if (!saved) return;
    this.pacing = saved;
    // Someone who has mended the token or the fields should not sit out the old refusal's wait.
    if (saved.request !== this.request && saved.trouble?.blocking) await this.reset();
  }

  attempting(): Promise<void> {
    return this.save(afterAttempt(this.pacing, this.worker.redis.now()));
  }

  connected(): Promise<void> {
    return this.save({ ...this.pacing, trouble: undefined });
  }

  failed(failure: XError): Promise<void> {
    const { redis, config } = this.worker;
    return this.save(afterFailure(this.pacing, failure, redis.now(), config.x.timeScale));
  }

  /** Ends the back-off. The attempts made still count against X's limit. */
  reset(): Promise<void> {
    return this.save(afterStableConnection(this.pacing));
  }

  private async save(pacing: Pacing): Promise<void> {
    this.pacing = pacing;
    // Without Redis no successor can get the lease, so the copy in memory is the only one in use.
    await stored.save(this.worker.redis, { ...pacing, request: this.request }).catch(() => {});
  }
}
