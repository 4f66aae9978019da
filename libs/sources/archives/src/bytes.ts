import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { describeError, UserError } from '@amba/common';

type Chunks = AsyncIterable<Buffer>;

export const CHUNK_BYTES = 128 * 1024;
const SIGNATURE_BYTES = 4;

/** What people bring that we do not read, by how its bytes begin in hexadecimal. */
const REFUSED: [signature: RegExp, advice: string][] = [
  [/^504b0304/, 'a zip file: pipe it in with "unzip -p"'],
  [/^425a683/, 'compressed with bzip2: pipe it in with "bzip2 -dc"'],
  [/^fd377a58/, 'compressed with xz: pipe it in with "xz -dc"'],
  [/^28b52ffd/, 'compressed with zstd: pipe it in with "zstd -dc"'],
  [/^(fffe0000|0000feff)/, 'UTF-32: save it as UTF-8'],
  [/^((?!00)..00(?!00)..00|00(?!00)..00(?!00)..)/, 'UTF-16 without a BOM: save it as UTF-8'],
];

/** An archive's bytes as UTF-8, unpacked if they are gzip. File names play no part. */
export async function* plainBytes(source: Chunks): Chunks {
  let [signature, chunks] = await peek(source);
  if (signature.startsWith('1f8b')) [signature, chunks] = await peek(gunzip(chunks));

  const refusal = REFUSED.find(([pattern]) => pattern.test(signature));
  if (refusal) throw new UserError(`this is ${refusal[1]}`);
  if (signature.startsWith('fffe')) yield* toUtf8(chunks, 'utf-16le');
  else if (signature.startsWith('feff')) yield* toUtf8(chunks, 'utf-16be');
  else yield* chunks;
}

/** The first bytes in hexadecimal, and all the chunks, the first ones included. */
async function peek(source: Chunks): Promise<[signature: string, chunks: Chunks]> {
  const iterator = source[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  while (head.length < SIGNATURE_BYTES) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* replay(): Chunks {
    yield head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [head.toString('hex', 0, SIGNATURE_BYTES), replay()];
}

async function* gunzip(packed: Chunks): Chunks {
  // The loop below is given any error of the pipeline.
  const unpacked = pipeline(packed, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
  try {
    yield* unpacked as Chunks;
  } catch (error) {
    // Iteration stops at the error, though tweets from before the damage may still be buffered.
    for (let rest: unknown; (rest = unpacked.read());) yield rest as Buffer;
    throw new UserError(`the gzip data is cut or damaged: ${describeError(error)}`);
  }
}

async function* toUtf8(chunks: Chunks, encoding: string): Chunks {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
