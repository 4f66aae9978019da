import fc from 'fast-check';
import kafkajs from 'kafkajs';
import Decoder from 'kafkajs/src/protocol/decoder.js';
import crc32C from 'kafkajs/src/protocol/recordBatch/crc32C/index.js';
import decodeBatch from 'kafkajs/src/protocol/recordBatch/v0/decoder.js';
import { expect, test } from 'vitest';
import { batchRoom, encodeBatch } from './broker.ts';
import { partitionOf } from './producer.ts';

const seeded = { seed: 1, numRuns: 60 };
// On both sides of each length at which a varint grows.
const length = fc.oneof(fc.nat(130), fc.integer({ min: 8150, max: 8200 }));
const record = fc.record({
  key: fc.string({ unit: 'grapheme' }),
  value: fc.oneof(
    length.map((bytes) => Buffer.alloc(bytes, 'tweet')),
    length.map((units) => '€'.repeat(units)),
  ),
});

test.each(['none', 'gzip'])("kafkajs's own decoder and checksum agree (%s)", async (codec) => {
  const batches = fc.array(record, { minLength: 1, maxLength: 80, size: 'max' });
  await fc.assert(
    fc.asyncProperty(batches, async (records) => {
      const memory = Buffer.alloc(batchRoom(records), 0xff);
      const batch = await encodeBatch(
        { records, producerId: '7', producerEpoch: 2, sequence: 5 },
        codec,
        1_800_000_000_000,
        memory,
      );
      expect(batch.readUInt32BE(17)).toBe(crc32C(batch.subarray(21)));
      const decoded = (await decodeBatch(new Decoder(batch))).records;
      expect(decoded[0].batchContext).toMatchObject({
        producerId: '7',
        producerEpoch: 2,
        firstSequence: 5,
      });
      expect(decoded.map((r) => `${r.offset} ${r.timestamp} ${r.key} ${r.value}`)).toEqual(
        records.map((r, offset) => `${offset} 1800000000000 ${r.key} ${r.value}`),
      );
    }),
    seeded,
  );
});

test("keys go where kafkajs's Java-compatible partitioner sends them", () => {
  const theirs = kafkajs.Partitioners.DefaultPartitioner();
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), fc.integer({ min: 1, max: 50 }), (key, count) => {
      const partitionMetadata = Array.from({ length: count }, () => ({ leader: 1 }));
      expect(partitionOf(key, count)).toBe(theirs({ partitionMetadata, message: { key } }));
    }),
    { ...seeded, numRuns: 500 },
  );
});
