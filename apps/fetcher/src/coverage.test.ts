import { expect, it } from 'vitest';
import { CoverageTracker } from './coverage.ts';

function tracker(backfill = false) {
  const heard = new CoverageTracker({ backfill, silenceLimit: 30_000, timeScale: 1 });
  heard.connected(1000, heard.backfill(1000));
  heard.read(1000);
  return heard;
}

it('covers a connection without holes, also when the clock steps back', () => {
  const heard = tracker();
  expect([21_000, 20_990, 22_000].map((now) => heard.read(now))).toEqual([
    { from: 1000, until: 21_000 },
    { from: 21_000, until: 21_000 },
    { from: 21_000, until: 22_000 },
  ]);
});

it('covers nothing more once the process has stood still', () => {
  const heard = tracker();
  expect([heard.read(40_000), heard.read(40_001)]).toEqual([undefined, undefined]);
  expect(heard).toMatchObject({ stoodStill: true, coveredUntil: 1000 });
});

it.each([
  [1, 1, true],
  [55, 2, true],
  [90, 2, true],
  [295, 5, false],
])('asks, after %i s away, for %i minutes of backfill', (seconds, minutes, whole) => {
  expect(tracker(true).backfill(1000 + seconds * 1000)).toEqual({ minutes, whole });
});

it('trusts a replay only once its connection has lasted', () => {
  const heard = tracker(true);
  heard.connected(50_000, heard.backfill(50_000));
  expect([heard.read(70_000), heard.coveredUntil]).toEqual([undefined, 1000]);
  expect(heard.read(80_000)).toEqual({ from: 50_000, until: 80_000, backfilled: true });
});
