import { holdLease, releaseLease, type Lease } from '@amba/redis';
import type { Worker } from './worker.ts';

/** Lets one worker of a role act while the others stand by. */
export class Leadership {
  /** Keeps its value while Redis is away, since nobody else can take the lease then. */
  held = false;
  private readonly lease: Lease;
  private contendAt = 0;

  constructor(
    private readonly worker: Worker,
    name: string,
  ) {
    // Held under the worker's id, so that a restarted process has it again at once.
    this.lease = { name, holder: worker.id, lengthMs: worker.config.monitor.stallAfter };
  }

  async renew(): Promise<boolean> {
    if (performance.now() < this.contendAt) return false;
    try {
      this.held = await holdLease(this.worker.redis, this.lease);
      if (!this.held) this.contendAt = performance.now();
      return this.held;
    } catch (error) {
      // The leader's lease may run out during an outage. One that stood by lets it renew first.
      const stoodBy = !this.held && this.contendAt > 0;
      if (stoodBy) this.contendAt = performance.now() + this.lease.lengthMs;
      throw error;
    }
  }

  async release(): Promise<void> {
    // If Redis is away, the lease runs out by itself.
    await releaseLease(this.worker.redis, this.lease).catch(() => undefined);
  }
}
