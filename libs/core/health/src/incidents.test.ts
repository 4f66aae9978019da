import { DAY, HOUR, MINUTE } from '@amba/common';
import { parseConfig } from '@amba/config';
import { describe, expect, it } from 'vitest';
import { advance, compose, NO_INCIDENTS } from './index.ts';

const { monitor } = parseConfig({ variables: {}, settings: {}, origin: '', baseDir: '/' });
const problem = (key, more) => ({
  key,
  level: 'alarm',
  title: key,
  detail: '',
  remedy: '',
  ...more,
});

/** The alerts of a day, as "minute subject". The state goes through JSON, as between two monitors. */
function alertsOf(lookAt, lengthMs = DAY) {
  const alerts = [];
  let incidents = NO_INCIDENTS;
  let lastTweetAt = 0;
  for (let now = 0; now < lengthMs; now += 20_000) {
    const { problems = [], flowing = problems.length === 0, blind, waitingSince } = lookAt(now);
    const outputs = [{ name: 'a', waitingSince }, { name: 'b' }];
    if (flowing) lastTweetAt = now;
    const next = advance(incidents, { now, problems, lastTweetAt, outputs, blind }, monitor);
    incidents = JSON.parse(JSON.stringify(next.incidents));
    if (!next.news) continue;
    alerts.push(`${Math.floor(now / MINUTE)} ${compose(next.news, now).subject.slice(15)}`);
  }
  return alerts;
}

const during = (now, from, to, ...problems) => (now >= from && now < to ? problems : []);

it('says an eight-hour outage once, reminds twice, and tells of its end', () => {
  expect(alertsOf((now) => ({ problems: during(now, 0, 8 * HOUR, problem('x')) }))).toEqual([
    '0 x',
    '60 Still open: x',
    '240 Still open: x',
    '481 Recovered: x',
  ]);
});

it('stays within six alerts when the outage spreads, and ends it in one', () => {
  const alerts = alertsOf((now) => ({
    problems: [
      ...during(now, 0, 8 * HOUR, problem('kafka')),
      ...during(now, 5 * HOUR, 8 * HOUR + 40_000, problem('memory')),
      ...during(now, 7 * HOUR, 8 * HOUR + 20_000, problem('full')),
    ],
  }));
  expect(alerts).toHaveLength(6);
  expect(alerts.at(-1)).toContain('Recovered: kafka (and 2 more)');
});

it.each([3, 10, 25])(
  'sends at most six alerts for a fault that returns every %i minutes',
  (minutes) => {
    const failing = (now) => now < 8 * HOUR && now % (minutes * MINUTE) < MINUTE;
    const alerts = alertsOf((now) => ({ problems: failing(now) ? [problem('x')] : [] }));
    expect(alerts.length).toBeLessThanOrEqual(6);
    expect(alerts.at(-1)).toContain('Recovered');
  },
);

it('speaks up when a fault that came and went for hours stays', () => {
  const failing = (now) => now >= 9 * HOUR || now % (10 * MINUTE) < MINUTE;
  const alerts = alertsOf((now) => ({ problems: failing(now) ? [problem('x')] : [] }));
  expect(alerts).toContain('570 Still open: x');
});

it('reminds less and less often of a fault that pauses briefly', () => {
  const look = (now) => ({ problems: now % (45 * MINUTE) < 10 * MINUTE ? [] : [problem('quiet')] });
  expect(alertsOf(look, 3 * DAY).length).toBeLessThanOrEqual(10);
});

it("tells of an output's recovery only once that output has caught up", () => {
  const look = (now) => ({
    problems: during(now, HOUR, 1.5 * HOUR, problem('x', { output: 'a' })),
    flowing: true,
    waitingSince: now < 2 * HOUR ? HOUR : undefined,
  });
  expect(alertsOf(look)).toEqual(['60 x', '120 Recovered: x']);
});

it('stops reminding', () => {
  expect(alertsOf(() => ({ problems: [problem('x')] }), 10 * DAY)).toHaveLength(5);
});

it('tells of a recovery only when a tweet has come', () => {
  const look = (now) => ({
    problems: during(now, 0, MINUTE, problem('x')),
    flowing: now >= 2 * HOUR,
  });
  expect(alertsOf(look)).toEqual(['0 x', '120 Recovered: x']);
});

it('keeps quiet about a problem that ends within its grace', () => {
  const brief = problem('x', { graceMs: MINUTE });
  const look = (now) => ({
    problems: [...during(now, 0, MINUTE, brief), ...during(now, HOUR, HOUR + 2 * MINUTE, brief)],
  });
  expect(alertsOf(look)).toEqual(['61 x', '63 Recovered: x']);
});

it('says a warning once, also across an outage of Redis', () => {
  const look = (now) => {
    const blind = now >= HOUR && now < HOUR + 9 * MINUTE;
    const problems = [blind ? problem('redis') : problem('usage', { level: 'warning' })];
    return { problems, blind, flowing: !blind };
  };
  expect(alertsOf(look)).toEqual(['0 usage', '60 redis', '70 Recovered: redis']);
});

it('sends no alert for what is expected to pass', () => {
  expect(alertsOf(() => ({ problems: [problem('x', { passing: true })] }), HOUR)).toEqual([]);
});

/** The incidents after one look a second. No tweet comes, so no alarm ends. */
function after(...looks) {
  const subjects = [];
  let incidents = NO_INCIDENTS;
  for (const [second, problems] of looks.entries()) {
    const next = advance(incidents, { now: second * 1000, problems }, monitor);
    if (next.news) subjects.push(compose(next.news, 0).subject.slice(15));
    incidents = next.incidents;
  }
  return { ...incidents, subjects };
}

it('keeps a rising usage as one incident, and says each step once', () => {
  const used = (step) => [
    problem(`usage:${step}`, { level: 'warning', family: 'usage', step, detail: `${step}` }),
  ];
  const { open, closed, subjects } = after(used(80), used(80), used(95), used(95));
  expect(subjects).toEqual(['usage:80', 'usage:95']);
  expect([open, closed]).toMatchObject([[{ key: 'usage:95', openedAt: 0, detail: '95' }], []]);
  expect(open[0].goneAt).toBeUndefined();
});

describe("an incident's cause", () => {
  const failing = (detail) => [problem('output', { detail, graceMs: 1000 })];
  const [disk, redis] = [failing('the disk'), failing('Redis')];

  it('stays when a brief other fault follows its end', () => {
    const { open } = after(disk, disk, [], redis, []);
    expect(open).toEqual([{ ...disk[0], openedAt: 0, goneAt: 2000 }]);
  });

  it('stays beside a later one that lasts', () => {
    const { open } = after(disk, disk, [], redis, redis, redis);
    expect(open).toMatchObject([{ detail: 'the disk', latest: 'Redis' }]);
  });
});
