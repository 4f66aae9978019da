import { expect, it } from 'vitest';
import { budgetLeft, viewUsage } from './index.ts';

it('leaves the smaller of the two budgets', () => {
  const received = { today: 40, thisMonth: 970 };
  expect(budgetLeft({ daily: 100, monthly: 1000 }, received)).toBe(30);
  expect(budgetLeft({ daily: 50 }, received)).toBe(10);
  expect(budgetLeft({}, received)).toBe(Infinity);
});

it.each([
  ['2027-01-11', 500, 1, '2027-02-01', '2027-01-21'],
  ['2027-01-11', 100, 1, '2027-02-01', null],
  ['2027-01-11', 0, 1, '2027-02-01', null],
  ['2027-01-04', 900, 8, '2027-01-08', '2027-01-07'],
  ['2027-02-10', 1000, 31, '2027-02-28', '2027-02-10'],
])('on %s, %i of 1,000 with a reset on day %i', (day, used, resetDay, reset, exhausted) => {
  expect(viewUsage({ at: Date.parse(day), used, cap: 1000, resetDay })).toMatchObject({
    resetAt: Date.parse(reset),
    exhaustedAt: exhausted && Date.parse(exhausted),
  });
});
