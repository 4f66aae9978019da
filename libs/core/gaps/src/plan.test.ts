import { DAY, HOUR } from '@amba/common';
import { parseConfig } from '@amba/config';
import { expect, it } from 'vitest';
import { newTweets, planSearch, reasonToLeave, searchableAt, windowEnd } from './index.ts';

const config = parseConfig({ variables: {}, settings: {}, origin: '', baseDir: '/' });
const NOW = Date.UTC(2027, 0, 20);
const gap = { id: 1, startAt: NOW - 90_500, endAt: NOW - 500, cause: 'closed' };

it('fills unasked only short gaps that the budget did not make', () => {
  expect(reasonToLeave(gap, config)).toBeUndefined();
  expect(reasonToLeave({ ...gap, startAt: NOW - 2 * HOUR }, config)).toContain('longer than');
  expect(reasonToLeave({ ...gap, forBudget: true }, config)).toContain('budget');
});

it('searches whole seconds around the gap, once X has indexed them', () => {
  expect(planSearch(gap, [], config, NOW).fromAt).toBe(NOW - 151_000);
  expect(windowEnd(gap, config)).toBe(NOW + 5000);
  expect(searchableAt(gap, config)).toBe(NOW + 35_000);
});

it.each([
  ['was searched and ended in its overlap', 120, 115, {}, 110],
  ['was searched past its start', 95, 91, {}, 91],
  ['ended before its overlap', 300, 200, {}, 151],
  ['is still being searched', 120, 115, { remaining: [{}] }, 151],
  ['had no rules to search for', 120, 115, { pages: 0 }, 151],
  ['started later', 80, 70, {}, 151],
])('starts where it must when the previous gap %s', (_, startAgo, endAgo, progress, fromAgo) => {
  const search = { pages: 1, remaining: [], ...progress };
  const previous = { startAt: NOW - startAgo * 1000, endAt: NOW - endAgo * 1000, search };
  expect(planSearch(gap, [], config, NOW, previous).fromAt).toBe(NOW - fromAgo * 1000);
});

it('splits long rules, keeps their tags, and says what it cannot search', () => {
  const words = Array.from({ length: 90 }, (_, index) => `word${index}`);
  const rules = [
    { id: '1', fromAt: 0, tag: 'long', value: words.join(' OR ') },
    { id: '2', fromAt: 0, tag: 'people', value: 'bio:chemist' },
  ];
  const { remaining, missed } = planSearch(gap, rules, config, NOW);
  expect(remaining.map(({ rule }) => rule.tag)).toEqual(['long', 'long']);
  expect(remaining.flatMap(({ query }) => query.split(' OR ')).sort()).toEqual(words.sort());
  expect(missed).toEqual([expect.stringContaining('rule people')]);
});

it('does not claim a start that search no longer reaches', () => {
  const search = planSearch(
    { ...gap, startAt: NOW - 9 * DAY },
    [{ id: '1', fromAt: 0, value: 'a' }],
    config,
    NOW,
  );
  expect(search.fromAt).toBeGreaterThan(NOW - 7 * DAY);
  expect(search.missed).toEqual(['its start is too old to search']);
});

const ago = (seconds) => NOW - seconds * 1000;
const during = (value, from, until) => ({
  id: value,
  value,
  fromAt: ago(from),
  untilAt: until && ago(until),
});

it('searches each rule for the time that it was in force', () => {
  const history = [
    during('earlier', 900, 200),
    during('always', 900),
    during('replaced', 900, 40.5),
    during('replacing', 41.5),
    during('later', 0),
  ];
  const { remaining, missed } = planSearch(gap, history, config, NOW);
  expect(remaining.map(({ query, fromAt, untilAt }) => [query, fromAt, untilAt])).toEqual([
    ['always', undefined, undefined],
    ['replaced', undefined, ago(40)],
    ['replacing', ago(42), undefined],
  ]);
  expect(missed).toEqual([]);
});

it('says so when the history begins after the gap', () => {
  const { remaining, missed } = planSearch(
    gap,
    [during('first', -60), during('second', -600)],
    config,
    NOW,
  );
  expect(remaining).toEqual([{ query: 'first', rule: { id: 'first' } }]);
  expect(missed).toEqual([expect.stringContaining('not on record')]);
});

it("counts by the outputs' memory, and by the gap's time where they remember nothing", () => {
  const page = [140, 92, 50, -2].map((seconds) => ({ id: `${seconds}`, postedAt: ago(seconds) }));
  expect(newTweets(gap, page, ['140', '-2'])).toEqual([page[1], page[2]]);
  expect(newTweets(gap, page, [])).toEqual([page[2]]);
});
