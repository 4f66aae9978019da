import { joinPieces, roomFor, writePieces, type Pieces } from '@amba/common';

const ARENA_BYTES = 8 * 1024 * 1024;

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
  bytesOf(value: Pieces): Buffer {
    if (Buffer.isBuffer(value)) return value;
    if (this.used + roomFor(value) > ARENA_BYTES) return joinPieces(value);
    return this.take(writePieces(value, this.memory, this.used) - this.used);
  }

  /** Every buffer given out so far becomes invalid. */
  clear(): this {
    this.used = 0;
    return this;
  }
}
