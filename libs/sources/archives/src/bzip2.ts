// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- a declaration cannot be imported
/// <reference path="./unbzip2-stream.d.ts" />
import bitIterator, { type Bits } from 'unbzip2-stream/lib/bit_iterator.js';
import bzip2 from 'unbzip2-stream/lib/bzip2.js';
import { CHUNK_BYTES, damaged, type Chunks } from './bytes.ts';

/** More than any block takes, packed or not yet expanded. The decoder cannot wait for input. */
const BLOCK_BYTES = 1_000_000;

export async function* bunzip2(packed: Chunks): Chunks {
  const [input, output]: [Buffer[], Buffer[]] = [[], []];
  const room = new Int32Array(BLOCK_BYTES);
  let [chunk, filled, inputBytes, blockBytes] = [Buffer.allocUnsafe(CHUNK_BYTES), 0, 0, 0];
  let bits: Bits | undefined;
  /** Null between streams, of which a file may have several. */
  let checksum: number | null = null;

  function write(byte: number): void {
    chunk[filled++] = byte;
    if (filled === CHUNK_BYTES) endChunk();
  }

  function endChunk(): void {
    output.push(chunk.subarray(0, filled));
    [chunk, filled] = [Buffer.allocUnsafe(CHUNK_BYTES), 0];
  }

  function* decode(spareBytes: number): Iterable<Buffer> {
    while (inputBytes - (bits?.bytesRead ?? 0) > spareBytes) {
      bits ??= bitIterator(() => input.shift());
      if (checksum === null) blockBytes = bzip2.header(bits) * 100_000;
      checksum = bzip2.decompress(bits, write, room, blockBytes, checksum ?? 0);
      endChunk();
      yield* output.splice(0);
    }
  }

  try {
    for await (const bytes of packed) {
      if (bytes.length > 0) input.push(bytes);
      inputBytes += bytes.length;
      yield* decode(BLOCK_BYTES);
    }
    yield* decode(0);
    if (checksum !== null) throw new Error('unexpected end of file');
  } catch (error) {
    // The decoder runs off the end of its input with a TypeError.
    throw damaged('bzip2', error instanceof TypeError ? 'unexpected end of file' : error);
  }
}
