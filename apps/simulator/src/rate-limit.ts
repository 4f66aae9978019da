/** A window opens with its first request, as X's do. */
export class RateLimit {
  private used = 0;
  private resetAt = 0;

  constructor(
    private readonly limit: number,
    private readonly windowMs: number,
  ) {}

  /** Counts a request, and says whether it is allowed. */
  take(now: number): boolean {
    if (now >= this.resetAt) [this.used, this.resetAt] = [0, now + this.windowMs];
    return ++this.used <= this.limit;
  }

  headers(exhausted: boolean): Record<string, number> {
    return {
      'x-rate-limit-limit': this.limit,
      'x-rate-limit-remaining': exhausted ? 0 : Math.max(0, this.limit - this.used),
      'x-rate-limit-reset': Math.ceil(this.resetAt / 1000),
    };
  }
}
