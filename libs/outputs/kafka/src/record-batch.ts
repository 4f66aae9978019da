import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { createCRC32, type IHasher } from 'hash-wasm';
import type { Arena } from './arena.ts';

export interface EncodedRecord {
  readonly key: Buffer;
  readonly value: Buffer;
}

const CASTAGNOLI = 0x82f63b78;
const HEADER_BYTES = 61;
const CHECKSUM_AT = 17;
const CHECKED_FROM = 21;
/** Four varints of at most 5 bytes, and three single bytes. */
const MAX_RECORD_OVERHEAD = 23;

let crc32c: Promise<IHasher> | undefined;

/** No less than the record takes in a batch. */
export function recordBytes({ key, value }: EncodedRecord): number {
  return key.length + value.length + MAX_RECORD_OVERHEAD;
}

/** Kafka's record batch, format 2, written in place. kafkajs's encoder copies a record many times. */
export async function encodeBatch(
  records: readonly EncodedRecord[],
  compression: 'none' | 'gzip',
  createdAt: number,
  arena: Arena,
): Promise<Buffer> {
  let batch = encodeRecords(records, arena);
  if (compression === 'gzip') {
    const packed = await promisify(gzip)(batch.subarray(HEADER_BYTES));
    batch = Buffer.concat([batch.subarray(0, HEADER_BYTES), packed]);
  }
  let at = batch.writeBigInt64BE(0n); // base offset, which the broker sets
  at = batch.writeInt32BE(batch.length - 12, at); // bytes after this field
  at = batch.writeInt32BE(-1, at); // leader epoch, which the broker sets
  batch.writeInt8(2, at); // format
  at = batch.writeInt16BE(compression === 'gzip' ? 1 : 0, CHECKED_FROM);
  at = batch.writeInt32BE(records.length - 1, at); // last offset delta
  at = batch.writeBigInt64BE(BigInt(createdAt), at); // first timestamp
  at = batch.writeBigInt64BE(BigInt(createdAt), at); // greatest timestamp
  batch.fill(0xff, at, at + 14); // producer id, epoch and sequence are -1: no idempotence
  batch.writeInt32BE(records.length, at + 14);

  const hasher = await (crc32c ??= createCRC32(CASTAGNOLI));
  batch.set(hasher.init().update(batch.subarray(CHECKED_FROM)).digest('binary'), CHECKSUM_AT);
  return batch;
}

/** The records, after room for the header. */
function encodeRecords(records: readonly EncodedRecord[], arena: Arena): Buffer {
  const batch = arena.take(
    records.reduce((bytes, record) => bytes + recordBytes(record), HEADER_BYTES),
  );
  let at = HEADER_BYTES;
  const writeVarint = (count: number): void => {
    let rest = count * 2;
    for (; rest > 0x7f; rest >>>= 7) batch[at++] = (rest & 0x7f) | 0x80;
    batch[at++] = rest;
  };
  const writeBytes = (bytes: Buffer): void => {
    writeVarint(bytes.length);
    batch.set(bytes, at);
    at += bytes.length;
  };
  records.forEach(({ key, value }, offsetDelta) => {
    const varints = varintBytes(offsetDelta) + varintBytes(key.length) + varintBytes(value.length);
    writeVarint(3 + varints + key.length + value.length);
    batch[at++] = 0; // attributes
    batch[at++] = 0; // timestamp delta
    writeVarint(offsetDelta);
    writeBytes(key);
    writeBytes(value);
    batch[at++] = 0; // number of headers
  });
  return batch.subarray(0, at);
}

/** A varint holds 7 bits a byte, and one bit goes to the sign. */
function varintBytes(count: number): number {
  return Math.ceil((33 - Math.clz32(count)) / 7);
}
