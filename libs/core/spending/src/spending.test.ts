import { expect, it } from 'vitest';
import { billedBetween, budgetLeft, countsAfter, viewBudgets, viewUsage } from './index.ts';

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

it.each([
  ['the same day', '2027-01-20T06:00Z', { today: 1010, thisMonth: 1500 }],
  ['the day before', '2027-01-19T12:00Z', { today: 500, thisMonth: 1500 }],
  ['the month before', '2026-12-12T12:00Z', { today: 13, thisMonth: 500 }],
])('shares out what X billed since counts of %s', (_, time, expected) => {
  const earlier = { at: Date.parse(time), received: { today: 10, thisMonth: 500 } };
  expect(countsAfter(earlier, 1000, Date.parse('2027-01-20T12:00Z'))).toEqual(expected);
});

it("counts from zero after X's reset", () => {
  expect([billedBetween(100, 130), billedBetween(100, 30)]).toEqual([30, 30]);
});

it.each([
  [20, {}, '2027-01-05T13:30:00Z'],
  [1, {}, null],
  // Collection would stop long before the cap.
  [20, { daily: 50_000 }, null],
  [20, { monthly: 2_000_000 }, null],
  // 600,000 on each of four days, and the rest on the fifth.
  [20, { daily: 600_000 }, '2027-01-08T04:10:00Z'],
])('at %i tweets a second with the budget %j, the cap runs out at %s', (rate, budget, expected) => {
  const at = Date.parse('2027-01-04');
  const budgets = viewBudgets(budget, { today: 0, thisMonth: 300_000 }, at, rate);
  const { exhaustedAt } = viewUsage(
    { at, used: 300_000, cap: 3_000_000, resetDay: 1 },
    rate,
    budgets,
  );
  expect(exhaustedAt).toBe(expected && Date.parse(expected));
});
