// The package's own stream decodes all that it holds at once, and a few bytes can hold gigabytes.
// These are the parts under it, which decode one block at a time.

declare module 'unbzip2-stream/lib/bit_iterator.js' {
  export interface Bits {
    readonly bytesRead: number;
  }
  export default function bitIterator(nextChunk: () => Buffer | undefined): Bits;
}

declare module 'unbzip2-stream/lib/bzip2.js' {
  import type { Bits } from 'unbzip2-stream/lib/bit_iterator.js';

  const bzip2: {
    /** Reads the start of a stream, and gives its block size in units of 100,000 bytes. */
    header(bits: Bits): number;
    /** Decodes a block and gives the checksum so far, or null at the end of the stream. */
    decompress(
      bits: Bits,
      write: (byte: number) => void,
      room: Int32Array,
      blockBytes: number,
      checksum: number,
    ): number | null;
  };
  export default bzip2;
}
