import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HOUR } from '@amba/common';
import { at, gap, group, methods, reportOn, rule, span } from './facts.fixture.ts';
import { toMarkdown } from './markdown.ts';
import { sectionsOf } from './sections.ts';
import { seriesOf } from './series.ts';
import { exactDuration, percent } from './words.ts';

const coverage = [span(0, 100)];
const states = (report) => report.coverage.gaps.map(({ state }) => state);

test('the time covered is that of an hour-by-hour count, whatever overlaps', () => {
  const hour = fc.integer({ min: 0, max: 60 });
  const spans = (minLength) =>
    fc.array(
      fc
        .tuple(hour, fc.integer({ min: 1, max: 15 }))
        .map(([from, length]) => [from, from + length]),
      { minLength, maxLength: 5 },
    );
  const property = fc.property(spans(1), spans(0), hour, hour, (lives, gaps, since, length) => {
    const until = since + length + 1;
    const report = reportOn(
      { coverage: lives.map((life) => span(...life)), gaps: gaps.map((each) => gap(...each)) },
      { since: at(since), until: at(until) },
    );
    const hours = Array.from({ length: until - since }, (_, index) => since + index);
    const isIn = (list, hour) => list.some(([from, to]) => from <= hour && hour < to);
    const covered = hours.filter((hour) => isIn(lives, hour) && !isIn(gaps, hour)).length;
    const before = hours.filter((hour) => lives.every(([from]) => hour < from)).length;
    expect(report.coverage).toMatchObject({
      coveredMs: covered * HOUR,
      beforeMs: before * HOUR,
      gapMs: (hours.length - covered - before) * HOUR,
    });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a stopped pipeline ends the period, unless a later time is asked for', () => {
  expect(reportOn({ coverage }).coverage).toMatchObject({
    ...span(0, 100),
    share: 1,
    silentSince: at(100),
  });
  const later = reportOn({ coverage }, { until: at(5000) }, at(200));
  expect(later.coverage).toMatchObject({ ...span(0, 200), share: 0.5 });
  expect(methods(later)).toContain(
    'A single gap took up 4 days 4 h of the period, and was still open.',
  );
  const after = reportOn({ coverage }, { since: at(150) }, at(200));
  expect(after.coverage).toMatchObject({ ...span(150, 200), share: 0 });
});

test("a running pipeline's last seconds are no gap", () => {
  const report = reportOn({ coverage }, { until: at(200) }, at(100) + 30_000);
  expect(report.coverage).toMatchObject({ endAt: at(100), gaps: [], silentSince: null });
});

test('time before the collection began is neither covered nor a gap', () => {
  const report = reportOn(
    { coverage, gaps: [gap(-20, -10)], rules: [rule('a', '#flood')] },
    { since: at(-100) },
  );
  expect(report.rules[0].inPeriod).toBe('all');
  expect(methods(report)).toContain(
    'covered 50% of the period from 2026-12-27 20:00:00 to 2027-01-05 04:00:00 UTC. The collection had not begun for 4 days 4 h of it. No gap was recorded.',
  );
  expect(reportOn({ coverage }, { until: at(-1) }).coverage).toBeNull();
});

test('the time between two lifetimes of Redis is a gap', () => {
  const lives = { coverage: [span(0, 40), span(50, 100)] };
  expect(reportOn(lives).coverage).toMatchObject({
    share: 0.9,
    gaps: [{ ...span(40, 50), state: 'lost' }],
  });
  expect(states(reportOn(lives, {}, at(101)))).toEqual(['not searched']);
});

test('the period leaves out the time whose tweets have expired', () => {
  const facts = { coverage, gaps: [gap(1, 2)], expired: { tweets: 7, lastReceivedAt: at(60) } };
  expect(reportOn(facts).coverage).toMatchObject({ ...span(60, 100), gaps: [] });
  expect(methods(reportOn(facts, { since: at(0) }))).toContain(
    'removed 7 tweets received up to 2027-01-03 12:00:00',
  );
  expect(methods(reportOn(facts, { since: at(61) }))).not.toContain('retention');
});

test('a rule that was put back is one rule, and a tweet counts once for it', () => {
  const rules = [
    rule('a', '#flood', -1, 10),
    { ...rule('a2', '#flood', 20), tag: 'a' },
    rule('b', '#rain'),
    rule('gone', '#old', -9, -5),
  ];
  const tweets = [
    group(3, 1, ['a', 'a2']),
    group(2, 30, ['a2', 'b']),
    group(1, 30, ['other']),
    group(4, 31, []),
  ];
  const report = reportOn({ coverage, rules, tweets });
  expect(report.rules).toMatchObject([
    {
      value: '#flood',
      tweets: 5,
      inPeriod: 'part',
      inForce: [span(-1, 10), { startAt: at(20), endAt: null }],
    },
    { value: '#rain', tweets: 2, inPeriod: 'all' },
    { value: null, tag: 'other', tweets: 1 },
  ]);
  expect(report.tweets).toMatchObject({ total: 10, withSeveralRules: 2, withoutRule: 4 });
  expect(report.days.map(({ byRule }) => byRule)).toEqual([{ 1: 3 }, { 1: 2, 2: 2, 3: 1 }]);
});

test('an archive of many years is shown by month, and claims no stream', () => {
  const imported = (count, date) =>
    group(count, 0, [], { origin: 'import', firstAt: Date.parse(date), lastAt: Date.parse(date) });
  const tweets = [
    imported(1, '1970-01-01'),
    imported(2, '2012-01-31'),
    imported(3, '2020-12-01'),
    imported(4, '2020-12-31'),
  ];
  const report = reportOn({ tweets });
  const { unit, steps } = seriesOf(report);
  expect([unit, steps.length, steps[0].total, steps.at(-1).total]).toEqual(['month', 108, 2, 7]);
  expect(report.paid.tweets).toBe(0);
  expect(methods(report)).toBe(
    'On 2027-02-11, the collection held 10 tweets. The time of posting is unknown for 1 of them. The rest were posted from 2012-01-31 to 2020-12-31 (UTC). All were imported from archives.',
  );
});

test('an empty collection claims nothing', () => {
  expect(methods(reportOn({}))).toBe('On 2027-02-11, the collection held no tweets.');
  expect(toMarkdown(sectionsOf(reportOn({})))).not.toMatch(/NaN|undefined|Infinity|null/);
});

test('1,000 rules and 5,000 gaps are all listed, and the paragraph stays short', () => {
  const rules = Array.from({ length: 1000 }, (_, n) => rule(`r${n}`, `#word${n}`));
  const gaps = Array.from({ length: 5000 }, (_, n) => gap(n / 50, n / 50 + 0.01));
  const report = reportOn({
    coverage,
    rules,
    gaps,
    tweets: rules.map(({ id }) => group(1, 5, [id])),
  });
  expect(methods(report)).toMatch(/^.{0,500}$/);
  expect(methods(report)).toMatch(
    /covered 50% .* 5,000 gaps took up 2 days 2 h .* by 1,000 rules\./,
  );
  const text = toMarkdown(sectionsOf(report));
  expect([text.match(/`#word/g).length, text.match(/\| lost \|/g).length]).toEqual([1000, 5000]);
});

test('a share is never rounded up to all, nor down to nothing', () => {
  expect([percent(999_999, 1e6), percent(1, 1e6), percent(0, 5), percent(29, 100)]).toEqual([
    '99.99%',
    'under 0.01%',
    '0%',
    '29%',
  ]);
  expect([250, 1520, 86.5 * HOUR].map(exactDuration)).toEqual([
    '250 ms',
    '1.5 s',
    '3 days 14 h 30 min',
  ]);
});

test.each([
  ['the stream closed: 503', 'the stream closed: 503'],
  ['<b>a</b> *b* [c](d)', '`<b>a</b> *b* [c](d)`'],
  ['www.example.org', '`www.example.org`'],
  ['a|b\n# c', '`a\\|b # c`'],
  ['`a`` <b>', '``` `a`` <b> ```'],
  ['a\\|<b>', 'a&#92;&#124;&#60;b&#62;'],
])('%j stays text in a Markdown table', (text, written) => {
  const table = toMarkdown([{ kind: 'table', head: ['h'], rows: [[{ text }]] }]);
  expect(table.split('\n')[2]).toBe(`| ${written} |`);
});
