import type { SinkRecord } from '../sink.ts';

const LF = 0x0a;
/** The most bytes of UTF-8 that one unit of a JavaScript string can become. */
const BYTES_PER_UNIT = 3;

/** Joins records into lines. Its memory is reused, as fresh buffers drive V8 into full collections. */
export class LinePacker {
  private memory = Buffer.alloc(0);

  /** The first records that fit the limit together, and at least one. Valid until the next call. */
  pack(records: readonly SinkRecord[], maxBytes: number): { lines: Buffer; count: number } {
    const room = records.reduce((sum, { value }) => sum + value.length * BYTES_PER_UNIT + 1, 0);
    if (this.memory.length < room) this.memory = Buffer.allocUnsafeSlow(room);
    const { memory } = this;
    let [end, count] = [0, 0];
    for (const { value } of records) {
      const bytes = typeof value === 'string' ? memory.write(value, end) : value.copy(memory, end);
      if (count > 0 && end + bytes + 1 > maxBytes) break;
      end = memory.writeUInt8(LF, end + bytes);
      count += 1;
    }
    return { lines: memory.subarray(0, end), count };
  }
}
