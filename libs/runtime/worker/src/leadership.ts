import type { Lease } from '@amba/ports';

/** Lets one worker of a role act while the others stand by. */
export class Leadership {
  /** Keeps its value while Redis cannot be reached. */
  held = false;
  private contendAt = 0;
  private renewedAt = 0;

  constructor(readonly lease: Lease) {}

  /** It has not reached Redis for so long that another may have taken the lease. */
  get lapsed(): boolean {
    return performance.now() - this.renewedAt > this.lease.lengthMs;
  }

  async renew(): Promise<boolean> {
    if (performance.now() < this.contendAt) return false;
    try {
      this.held = await this.lease.hold();
      if (this.held) this.renewedAt = performance.now();
      else this.contendAt = performance.now();
      return this.held;
    } catch (error) {
      // The leader's lease may run out during an outage. One that stood by lets it renew first.
      const stoodBy = !this.held && this.contendAt > 0;
      if (stoodBy) this.contendAt = performance.now() + this.lease.lengthMs;
      throw error;
    }
  }
}
