import { expect, it } from 'vitest';
import { backfillFor, ConnectionCoverage } from './coverage.ts';

const connect = (at, coveredUntil) =>
  new ConnectionCoverage({ silenceLimit: 30_000, timeScale: 1 }, at, backfillFor(coveredUntil, at));

it('covers a connection without holes, also when the clock steps back', () => {
  const coverage = connect(1000);
  expect([1000, 21_000, 20_990, 22_000].map((now) => coverage.read(now))).toEqual([
    { from: 1000, until: 1000, backfilled: false },
    { from: 1000, until: 21_000 },
    { from: 21_000, until: 21_000 },
    { from: 21_000, until: 22_000 },
  ]);
});

it('covers nothing more once the process has stood still', () => {
  const coverage = connect(1000);
  expect([coverage.read(40_000), coverage.read(40_001)]).toEqual([undefined, undefined]);
  expect(coverage.suspended).toBe(true);
});

it.each([
  [1, 1, true],
  [55, 2, true],
  [90, 2, true],
  [295, 5, false],
])('asks, after %i s away, for %i minutes of backfill', (seconds, minutes, whole) => {
  expect(backfillFor(1000, 1000 + seconds * 1000)).toEqual({ minutes, whole });
});

it('trusts a backfill only once its connection has lasted', () => {
  const coverage = connect(50_000, 1000);
  expect(coverage.read(70_000)).toBeUndefined();
  expect(coverage.read(80_000)).toEqual({ from: 50_000, until: 80_000, backfilled: true });
});
