import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineFramer } from './lines.ts';

const seeded = { seed: 1, numRuns: 300 };

function frame(bytes, cuts, limit = 1024) {
  const framer = new LineFramer(limit);
  const edges = [0, ...cuts.toSorted((a, b) => a - b), bytes.length];
  const lines = edges.slice(1).flatMap((end, at) => framer.push(bytes.subarray(edges[at], end)));
  return { lines, rest: framer.flush() };
}

test('any two cuts give the same lines, also inside an emoji and between CR and LF', () => {
  const bytes = Buffer.from('{"a":"😀"}\r\n\r\nb\u2028c\nd\re\r\nhalf');
  for (let first = 0; first <= bytes.length; first++) {
    for (let second = first; second <= bytes.length; second++) {
      const { lines, rest } = frame(bytes, [first, second]);
      expect(lines.map(String)).toEqual(['{"a":"😀"}', '', 'b\u2028c', 'd\re']);
      expect(String(rest)).toBe('half');
    }
  }
});

test('any bytes come out unchanged, however they are cut', () => {
  const line = fc.uint8Array({ maxLength: 40 }).map((bytes) => bytes.filter((b) => b !== 0x0a));
  fc.assert(
    fc.property(fc.array(line), fc.array(fc.nat()), (sent, cuts) => {
      const bytes = Buffer.concat(sent.flatMap((one) => [one, Buffer.from('\r\n')]));
      const offsets = cuts.map((cut) => cut % (bytes.length + 1));
      expect(frame(bytes, offsets).lines).toEqual(sent.map((one) => Buffer.from(one)));
    }),
    seeded,
  );
});

test('a line is given out as soon as its LF arrives', () => {
  const framer = new LineFramer(1024);
  expect(framer.push(Buffer.from('one\r'))).toEqual([]);
  expect(framer.push(Buffer.from('\n')).map(String)).toEqual(['one']);
});

test('a flushed half line is never joined to what follows', () => {
  const framer = new LineFramer(1024);
  framer.push(Buffer.from('half'));
  expect(String(framer.flush())).toBe('half');
  expect(framer.push(Buffer.from('next\n')).map(String)).toEqual(['next']);
});

test('a line of exactly the limit is held, and one byte more is given out', () => {
  const framer = new LineFramer(4);
  expect(framer.push(Buffer.from('abcd'))).toEqual([]);
  expect(framer.push(Buffer.from('e')).map(String)).toEqual(['abcde']);
});

test('past the limit no byte is lost, memory is bounded and the next line is whole', () => {
  const size = fc.integer({ min: 1, max: 50 });
  fc.assert(
    fc.property(size, fc.array(size), (limit, chunkSizes) => {
      const framer = new LineFramer(limit);
      let held = 0;
      for (const chunkSize of chunkSizes) {
        held += chunkSize - Buffer.concat(framer.push(Buffer.alloc(chunkSize, 'x'))).length;
        expect(held).toBeLessThanOrEqual(limit);
      }
      expect(framer.push(Buffer.from('\nnext\n')).map(String)).toEqual(['x'.repeat(held), 'next']);
    }),
    seeded,
  );
});
