import { uptime } from 'node:os';
import { HOUR } from '@amba/common';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { learnTimeAtX, timeAtX } from './clock.ts';
import { backfillFor, ConnectionCoverage } from './coverage.ts';

vi.mock('node:os', () => ({ uptime: vi.fn() }));

const START = Date.UTC(2027, 0, 20);
let sleptMs;

beforeEach(() => {
  vi.useFakeTimers({ now: START });
  sleptMs = 0;
  uptime.mockImplementation(() => (performance.now() + sleptMs) / 1000);
  answer(START);
});
afterEach(() => vi.useRealTimers());

const answer = (at) => learnTimeAtX(new Date(at).toUTCString(), performance.now());
const stepClock = (byMs) => vi.setSystemTime(Date.now() + byMs);

function connect(coveredUntil, backfill = backfillFor(undefined)) {
  const coverage = new ConnectionCoverage(
    { silenceLimit: 30_000, timeScale: 1 },
    backfill,
    coveredUntil,
  );
  /** Reads after so many seconds, and gives what that covers in seconds from the start. */
  function read(afterSeconds) {
    vi.advanceTimersByTime(afterSeconds * 1000);
    const covered = coverage.read();
    return covered && [(covered.from - START) / 1000, (covered.until - START) / 1000];
  }
  return { coverage, read };
}

it.each([0, HOUR, -HOUR])(
  'covers a connection without holes when the clock steps by %i',
  (step) => {
    const { read } = connect();
    expect(read(20)).toEqual([0, 20]);
    stepClock(step);
    expect(read(1)).toEqual([20, 21]);
  },
);

it('covers nothing more once the process has been frozen', () => {
  const { read, coverage } = connect();
  expect([read(39), read(1), coverage.suspended]).toEqual([undefined, undefined, true]);
});

it('covers nothing more once the machine has slept, which stops the monotonic clock', () => {
  const { read, coverage } = connect();
  stepClock((sleptMs = HOUR));
  expect([read(1), coverage.suspended]).toEqual([undefined, true]);
});

it.each([HOUR, -HOUR])("follows X's clock when ours is off by %i", (step) => {
  stepClock(step);
  vi.advanceTimersByTime(10_250);
  answer(START + 10_000);
  expect(timeAtX()).toBe(START + 10_250);
  answer(START + 70_000);
  expect(timeAtX()).toBe(START + 70_500);
});

it('starts after the connection before it, though two readings of the clock disagree', () => {
  expect(connect(START + 999).read(0)).toEqual([1, 1]);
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
  const { read, coverage } = connect(START - 49_000, { minutes: 1, whole: true });
  expect(read(20)).toBeUndefined();
  vi.advanceTimersByTime(10_000);
  expect(coverage.read()).toEqual({ from: START, until: START + 30_000, backfilled: true });
});

it('does not call a sleep filled by a backfill that was chosen before X stated the time', () => {
  stepClock((sleptMs = HOUR));
  const backfill = backfillFor(START, timeAtX());
  answer(START + HOUR);
  const { coverage } = connect(START, backfill);
  vi.advanceTimersByTime(30_000);
  expect(coverage.read()).toMatchObject({ from: START + HOUR, backfilled: false });
});
