import fc from 'fast-check';
import kafkajs from 'kafkajs';
import Decoder from 'kafkajs/src/protocol/decoder.js';
import crc32C from 'kafkajs/src/protocol/recordBatch/crc32C/index.js';
import decodeBatch from 'kafkajs/src/protocol/recordBatch/v0/decoder.js';
import { expect, test } from 'vitest';
import { Arena } from './arena.ts';
import { partitionOf } from './partition.ts';
import { encodeBatch, recordBytes } from './record-batch.ts';

const seeded = { seed: 1, numRuns: 60 };
// On both sides of each length at which a varint grows.
const length = fc.oneof(fc.nat(130), fc.integer({ min: 8150, max: 8200 }));
const record = fc.record({
  key: fc.string().map((key) => Buffer.from(key)),
  value: length.map((bytes) => Buffer.alloc(bytes, 'tweet')),
});

test.each(['none', 'gzip'])("kafkajs's own decoder and checksum agree (%s)", async (codec) => {
  const arena = new Arena();
  const batches = fc.array(record, { minLength: 1, maxLength: 80, size: 'max' });
  await fc.assert(
    fc.asyncProperty(batches, async (records) => {
      const batch = await encodeBatch(records, codec, 1_800_000_000_000, arena.clear());
      expect(batch.readUInt32BE(17)).toBe(crc32C(batch.subarray(21)));
      const decoded = (await decodeBatch(new Decoder(batch))).records;
      expect(decoded.map((r) => `${r.offset} ${r.timestamp} ${r.key} ${r.value}`)).toEqual(
        records.map((r, offset) => `${offset} 1800000000000 ${r.key} ${r.value}`),
      );
      const allowed = records.reduce((sum, r) => sum + recordBytes(r), 61);
      if (codec === 'none') expect(batch.length).toBeLessThanOrEqual(allowed);
    }),
    seeded,
  );
});

test("keys go where kafkajs's Java-compatible partitioner sends them", () => {
  const theirs = kafkajs.Partitioners.DefaultPartitioner();
  fc.assert(
    fc.property(fc.uint8Array(), fc.integer({ min: 1, max: 50 }), (bytes, count) => {
      const key = Buffer.from(bytes);
      const partitionMetadata = Array.from({ length: count }, () => ({ leader: 1 }));
      expect(partitionOf(key, count)).toBe(theirs({ partitionMetadata, message: { key } }));
    }),
    { ...seeded, numRuns: 500 },
  );
});

test('texts stay whole and apart when they outgrow the arena', () => {
  const arena = new Arena();
  const texts = [...'a€😀é€€'].map((sign) => sign.repeat(900_000));
  const buffers = texts.map((text) => arena.bytesOf(text));
  arena.take(7_000_000).fill(0);
  expect(buffers.map((bytes, at) => bytes.toString() === texts[at])).not.toContain(false);
});
