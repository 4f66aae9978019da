import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { describeError, UserError } from '@amba/common';

export type Chunks = AsyncIterable<Buffer>;

export const CHUNK_BYTES = 128 * 1024;

/** The first bytes, until `enough` is content or they end, and all the chunks, those included. */
export async function peek(
  source: Chunks,
  enough: (head: Buffer) => boolean,
): Promise<[head: Buffer, chunks: Chunks]> {
  const iterator = source[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  while (!enough(head)) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* replay(): Chunks {
    yield head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [head, replay()];
}

export async function* counted(source: Chunks, count: (bytes: number) => void): Chunks {
  for await (const chunk of source) {
    count(chunk.length);
    yield chunk;
  }
}

export async function* gunzip(packed: Chunks): Chunks {
  // The loop below is given any error of the pipeline.
  const unpacked = pipeline(packed, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
  try {
    yield* unpacked as Chunks;
  } catch (error) {
    // Iteration stops at the error, though tweets from before the damage may still be buffered.
    for (let rest: unknown; (rest = unpacked.read());) yield rest as Buffer;
    throw damaged('gzip', error);
  }
}

/** An error that already names its cause, such as one of an outer container, stays as it is. */
export function damaged(kind: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  return new UserError(`the ${kind} data is cut or damaged: ${describeError(error)}`);
}

export async function* toUtf8(chunks: Chunks, encoding: string): Chunks {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
