const ARENA_BYTES = 8 * 1024 * 1024;
/** The most bytes of UTF-8 that one unit of a JavaScript string can become. */
const BYTES_PER_UNIT = 3;

/**
 * Memory that one write after another uses again. Fresh buffers of this size cost more than all the
 * encoding, because they drive V8 into full collections. Past its end, buffers are fresh after all.
 */
export class Arena {
  private readonly memory = Buffer.allocUnsafeSlow(ARENA_BYTES);
  private used = 0;

  /** Not zeroed. */
  take(length: number): Buffer {
    if (this.used + length > ARENA_BYTES) return Buffer.allocUnsafe(length);
    this.used += length;
    return this.memory.subarray(this.used - length, this.used);
  }

  /** In one pass over the text, where `Buffer.from` makes two. */
  bytesOf(value: string | Buffer): Buffer {
    if (typeof value !== 'string') return value;
    if (this.used + value.length * BYTES_PER_UNIT > ARENA_BYTES) return Buffer.from(value);
    return this.take(this.memory.write(value, this.used));
  }

  /** Every buffer given out so far becomes invalid. */
  clear(): this {
    this.used = 0;
    return this;
  }
}
