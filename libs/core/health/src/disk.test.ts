import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '@amba/common';
import { diskProblems, fullInMs } from './disk.ts';

const GB = 2 ** 30;

test.each([
  [50, 100, undefined, []],
  [11, 4000, undefined, []],
  [50, 100, 8 * DAY, []],
  [50, 100, 6 * DAY, ['warning']],
  [9, 100, undefined, ['warning']],
  [0.9, 4, undefined, ['warning']],
  [0.2, 100, undefined, ['warning', 'alarm']],
])('%d GB free of %d, full in %s ms: %j', (free, total, fullInMs, levels) => {
  const disk = { path: '/c', freeBytes: free * GB, totalBytes: total * GB, fullInMs };
  expect(diskProblems(disk).map(({ level }) => level)).toEqual(levels);
});

test.each([
  [HOUR, [12, 11, 10], 10 * HOUR],
  [MINUTE, [12, 11, 10], undefined],
  [HOUR, [90, 90, 10], undefined],
  [HOUR, [10, 11, 12], undefined],
  [HOUR, [], undefined],
])('samples %d ms apart of %j GB are full in %s ms', (stepMs, free, expected) => {
  expect(fullInMs(free.map((gb, at) => ({ at: at * stepMs, freeBytes: gb * GB })))).toBe(expected);
});
