import { expect, test } from 'vitest';
import { pointsOf } from './rates.ts';

// prettier-ignore
test.each([
  ['no samples', [], []],
  ['a steady total', [[0, 0], [5, 50], [10, 50]], [[0, null], [5, 10], [10, 0]]],
  ['a reset', [[0, 900], [5, 10], [10, 60]], [[0, null], [5, null], [10, 10]]],
  ['release 1.0.0, which kept no total', [[0], [5, 50], [10, 60]], [[0, null], [5, null], [10, 2]]],
  ['a hole', [[0, 0], [5, 50], [600, 9000]], [[0, null], [5, 10], [10, null], [600, null]]],
  ['a clock set back', [[0, 0], [90, 5], [5, 50], [5, 50]], [[0, null], [5, 10]]],
])('rates from %s', (_, totals, rates) => {
  const samples = totals.map(([second, received]) => ({ at: second * 1000, received, backlog: 1 }));
  expect(pointsOf(samples).map(({ at, perSecond }) => [at / 1000, perSecond])).toEqual(rates);
});

test('the backlog is unknown in a hole, and known on both sides of it', () => {
  const samples = [0, 5, 600].map((at) => ({ at, received: 0, backlog: 7 }));
  expect(pointsOf(samples).map(({ backlog }) => backlog)).toEqual([7, 7, null, 7]);
});
