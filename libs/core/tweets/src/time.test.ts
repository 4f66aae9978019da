import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isoOf } from './time.ts';

test('a time is written as toISOString writes it', () => {
  const times = fc.integer({ min: 0, max: Date.UTC(9999, 11, 31) });
  for (const at of fc.sample(times, { seed: 1, numRuns: 500 })) {
    expect(isoOf(at)).toBe(new Date(at).toISOString());
  }
});
