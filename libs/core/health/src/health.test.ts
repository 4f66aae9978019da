import { DAY, HOUR, MINUTE } from '@amba/common';
import { parseConfig } from '@amba/config';
import { viewGap } from '@amba/gaps';
import { describe, expect, it } from 'vitest';
import { describeGapCount, headlineOf, judgeWorkers, statusOf, waitAfterCrashMs } from './index.ts';

const config = parseConfig({ variables: {}, settings: {}, origin: '', baseDir: '/' });
const policy = config.monitor;
const NOW = Date.UTC(2027, 0, 20);
const ago = (seconds) => NOW - seconds * 1000;
const restarts = (kind, ...ages) => ages.map((age) => ({ kind, at: ago(age), reason: 'why' }));

const WELL = {
  fetcher: { state: 'streaming', listeningSince: ago(9000) },
  parser: { state: 'idle', outputs: { events: { progressAt: ago(1) } } },
  monitor: { state: 'watching' },
};

/** A healthy pipeline, with changes to workers by id (null removes one) and to the snapshot. */
function scene({ workers = {}, output, server, usage, samples, pastRestarts, ...rest } = {}) {
  const present = Object.entries({ fetcher: {}, parser: {}, monitor: {}, ...workers });
  const records = present.flatMap(([id, change]) => {
    if (!change) return [];
    const [role] = id.split('-');
    const times = { createdAt: ago(9000), startedAt: ago(9000), beatAt: ago(1) };
    const record = {
      id,
      role,
      host: 'h',
      pid: 7,
      restarts: 0,
      history: [],
      ...times,
      ...change.record,
    };
    const heartbeat = {
      id,
      pid: 7,
      beatAt: ago(1),
      ...WELL[role],
      ...change.heartbeat,
    };
    return [{ record, heartbeat }];
  });
  const snapshot = {
    at: NOW,
    workers: records.map(({ record }) => record),
    heartbeats: records.map(({ heartbeat }) => heartbeat),
    outputs: [{ name: 'events', backlog: 0, counts: {}, ...output }],
    coverage: { until: ago(1) },
    lastTweetAt: ago(1),
    received: { today: 0, thisMonth: 0 },
    ...{ corrupt: [], recentGaps: [], deadLetters: 0 },
    ...rest,
  };
  const redis = { usedBytes: 1, limitBytes: 100, evictionPolicy: 'noeviction', appendOnly: true };
  return { snapshot, server: { ...redis, ...server }, usage, samples, pastRestarts };
}

function outcome(changes, watchingSince) {
  const observation = scene(changes);
  const verdicts = judgeWorkers(observation.snapshot, policy, watchingSince);
  return {
    orders: verdicts.flatMap(({ record, order }) => (order ? `${record.id}:${order.kind}` : [])),
    keys: statusOf(observation, verdicts, config).problems.map(({ key }) => key),
  };
}

const worker = (id, heartbeat, record) => ({ workers: { [id]: { heartbeat, record } } });
const waiting = { output: { backlog: 9, waitingSince: ago(30) } };
const still = { outputs: { events: { progressAt: ago(25) } } };
const failing = { outputs: { events: { progressAt: ago(900), failure: { message: 'no Kafka' } } } };
const trouble = (kind, blocking) => ({ state: 'backing-off', trouble: { kind, blocking } });
const gap = (age, more) => ({ id: 1, startAt: ago(age + 9), endAt: ago(age), cause: '', ...more });
const silent = { beatAt: ago(16) };
const gone = [{ beatAt: ago(60) }, { beatAt: ago(60) }];
const quiet = (minutes, listened, ...tries) => ({
  lastTweetAt: ago(60 * minutes),
  ...worker(
    'fetcher',
    { listeningSince: ago(60 * listened) },
    { history: restarts('quiet', ...tries) },
  ),
});

it.each([
  ['all is well', {}, [], []],
  ['a frozen replica', worker('parser-2', silent), ['parser-2:stall'], ['worker:parser-2']],
  ['a late heartbeat', worker('parser', { beatAt: ago(14) }), [], ['handover:parser']],
  [
    'a frozen worker whose last heartbeat is from before the clock stepped back',
    worker('fetcher', { beatAt: ago(-3600) }),
    ['fetcher:stall'],
    ['worker:fetcher', 'escalated:fetcher'],
  ],
  ['a log that cannot be written', worker('parser', {}, { logProblem: 'ENOSPC' }), [], ['log']],
  ['a stuck loop', worker('fetcher', { stuck: true }), ['fetcher:stall'], ['worker:fetcher']],
  ['a slow start', worker('parser', { pid: 6 }, { startedAt: ago(14) }), [], ['handover:parser']],
  ['no progress', { ...waiting, ...worker('parser', still) }, ['parser:stall'], ['worker:parser']],
  ['an idle parser', worker('parser', still), [], []],
  ['a standby fetcher', worker('fetcher-2', { state: 'standby' }), [], []],
  ['a brief reconnection', worker('fetcher', trouble('server', false)), [], []],
  ['Kafka down', { ...waiting, ...worker('parser', failing) }, [], ['output:events']],
  ['no credits', worker('fetcher', trouble('credits', true)), [], ['x:credits']],
  [
    'connections that never last',
    {
      lastTweetAt: ago(400),
      ...worker('fetcher', { ...trouble('closed', false), failingSince: ago(400) }),
    },
    [],
    ['x:unreachable'],
  ],
  [
    'brief connections that bring tweets',
    worker('fetcher', { ...trouble('closed', false), failingSince: ago(400) }),
    [],
    [],
  ],
  ['a gap that cannot be searched yet', { recentGaps: [gap(3700)] }, [], ['gaps:2027-01-19']],
  ['a new gap', { recentGaps: [gap(60)] }, [], []],
  [
    'a gap that the budget made',
    { recentGaps: [gap(60, { forBudget: true, left: 'why' })] },
    [],
    [],
  ],
  ['a stale configuration', worker('parser', {}, { configProblem: 'why' }), [], ['configuration']],
  ['stuck alerts', worker('monitor', { alertsProblem: 'why' }), [], ['alerts']],
  ['nine quiet minutes', quiet(9, 99), [], []],
  ['eleven quiet minutes', quiet(11, 99), ['fetcher:quiet'], ['quiet']],
  ['quiet after a restart', quiet(25, 15, 900), [], ['quiet']],
  ['quiet for twice as long', quiet(31, 21, 1260), ['fetcher:quiet'], ['quiet']],
  ['just back from a long stop', quiet(900, 1), [], []],
  [
    'quiet only because Redis takes nothing',
    { lastTweetAt: ago(900), ...worker('fetcher', { holding: { full: true } }) },
    [],
    ['redis:full', 'redis:memory'],
  ],
  [
    'a crash that is already mended',
    worker('parser', {}, { startedAt: ago(2), history: restarts('crash', 2) }),
    [],
    ['worker:parser'],
  ],
  [
    'a restart by hand',
    worker('parser', {}, { startedAt: ago(2), history: restarts('operator', 2) }),
    [],
    [],
  ],
  [
    'a restart that did not help',
    worker('parser', { pid: 6 }, { startedAt: ago(16), history: restarts('stall', 16) }),
    ['parser:stall'],
    ['worker:parser', 'escalated:parser'],
  ],
  [
    'a spent budget',
    worker('parser', silent, { history: restarts('stall', 200, 150, 100, 70, 40) }),
    [],
    ['worker:parser', 'escalated:parser'],
  ],
  [
    'a spent budget, a minute on',
    worker('parser', silent, { history: restarts('stall', 200, 150, 100, 90, 70) }),
    ['parser:stall'],
    ['worker:parser', 'escalated:parser'],
  ],
  ['a lost host', worker('parser-2', ...gone), [], ['lost:parser-2']],
  [
    'a lost worker with a successor',
    {
      workers: {
        ...worker('parser', ...gone).workers,
        'parser-2': { record: { createdAt: ago(5) } },
      },
    },
    [],
    [],
  ],
  ['no fetcher', { workers: { fetcher: null } }, [], ['missing:fetcher']],
  ['a damaged heartbeat', { corrupt: ['parser-9'] }, [], ['corrupt-heartbeat']],
  ['an old backlog', { output: { backlog: 9, waitingSince: ago(700) } }, [], ['backlog:events']],
  ['Redis filling', { server: { usedBytes: 61 } }, [], ['redis:memory']],
  [
    'an unsafe Redis',
    { server: { evictionPolicy: 'allkeys-lru', appendOnly: false } },
    [],
    ['redis:eviction', 'redis:persistence'],
  ],
  ['dead letters', { deadLetters: 12 }, [], ['dead-letters:2']],
  ['79% used', { usage: { at: NOW, used: 79, cap: 100, resetDay: 1 } }, [], []],
  ['80% used', { usage: { at: NOW, used: 80, cap: 100, resetDay: 1 } }, [], ['usage:80']],
  ['95% used', { usage: { at: NOW, used: 95, cap: 100, resetDay: 1 } }, [], ['usage:95']],
  [
    '95% of a past month',
    { usage: { at: NOW - 30 * DAY, used: 95, cap: 100, resetDay: 1 } },
    [],
    [],
  ],
])('%s', (_, changes, orders, keys) => {
  expect(outcome(changes)).toEqual({ orders, keys });
});

function status(changes, budget = {}) {
  const observation = scene(changes);
  return statusOf(observation, judgeWorkers(observation.snapshot, policy), { ...config, budget });
}

describe('health', () => {
  const failed = (seconds, more) => ({
    lastTweetAt: ago(seconds + 1),
    ...worker('fetcher', { ...trouble('server', false), failingSince: ago(seconds), ...more }),
  });
  const fetcher = (state) => worker('fetcher', { state });
  it.each([
    ['all is well', {}, true, 'good', 'Healthy'],
    ['a reconnection of 300 ms', failed(0.1, { retryAt: ago(-0.2) }), true, 'good', 'Healthy'],
    [
      'X has just answered 503',
      failed(0, { retryAt: ago(-5) }),
      false,
      'warn',
      'Not collecting, retrying',
    ],
    [
      'the next attempt',
      failed(5, { state: 'connecting' }),
      false,
      'warn',
      'Not collecting, retrying',
    ],
    ['X has failed for long', failed(301), false, 'bad', 'Needs attention'],
    [
      'between two connections',
      worker('fetcher', { state: 'starting', lastByteAt: ago(0.2) }),
      true,
      'good',
      'Healthy',
    ],
    ['a first connection', fetcher('connecting'), false, 'warn', 'Not collecting at the moment'],
    ['a spare fetcher alone', fetcher('standby'), false, 'warn', 'Not collecting at the moment'],
    ['an orphan that stops', fetcher('stopping'), false, 'warn', 'Not collecting at the moment'],
    ['a warning', { deadLetters: 1 }, true, 'warn', 'Healthy, with 1 warning'],
  ])('%s', (_, changes, healthy, tone, title) => {
    const now = status(changes);
    expect({ healthy: now.healthy, ...headlineOf(now.problems) }).toMatchObject({
      healthy,
      tone,
      title,
    });
  });
});

it.each([
  ['one beat late', 4, {}, 'idle'],
  ['two beats late', 6, {}, 'silent'],
  ['last heard before its host started another', 1, { createdAt: ago(0.5) }, 'silent'],
  ['beside one that started before the clock was set back', 1, { createdAt: ago(-3600) }, 'idle'],
  ['last heard before another host started one', 1, { createdAt: ago(0.5), host: 'far' }, 'idle'],
])('a worker that is %s', (_, seconds, other, state) => {
  const heard = { beatAt: ago(seconds) };
  const workers = { parser: { heartbeat: heard, record: heard }, 'parser-2': { record: other } };
  expect(status({ workers }).workers[1]).toMatchObject({ state, well: state === 'idle' });
});

it('lists the restarts of workers that are gone, each once', () => {
  const history = restarts('crash', 50);
  const pastRestarts = [
    { id: 'old', ...restarts('stall', 90)[0] },
    { id: 'parser', ...history[0] },
  ];
  const now = status({ pastRestarts, ...worker('parser', {}, { history }) });
  expect(now.restarts.map(({ id }) => id)).toEqual(['parser', 'old']);
});

describe('at 20 tweets a second', () => {
  const samples = [12, 6, 0].map((age) => ({
    at: ago(age),
    received: 1000 - 20 * age,
    delivered: 2000 - 40 * age,
  }));
  const usage = { at: NOW, used: 300_000, cap: 3_000_000, resetDay: 16 };

  it('the rate counts tweets and not records, and the cap runs out in 37.5 hours', () => {
    expect(status({ samples, usage })).toMatchObject({
      tweetsPerSecond: 20,
      usage: { exhaustedAt: NOW + 37.5 * HOUR },
      problems: [{ key: 'usage:soon', detail: expect.stringContaining('runs out in 37.5 h') }],
    });
  });

  it('a budget warns before it stops collection', () => {
    const now = status(
      { samples, received: { today: 40_000, thisMonth: 40_000 } },
      { daily: 46_000 },
    );
    expect(now.healthy).toBe(true);
    expect(now.problems).toMatchObject([
      { title: '80% of the daily budget is used', detail: expect.stringContaining('in 5 min') },
    ]);
  });
});

it('counts the gap that is open', () => {
  const now = status({ gapCount: 0, ...worker('fetcher', trouble('server', false)) });
  expect(describeGapCount(now)).toBe('1 gap, open now');
});

it('finds no fault with a Redis that it may not ask for INFO', () => {
  const unknown = {
    usedBytes: undefined,
    limitBytes: 0,
    evictionPolicy: undefined,
    appendOnly: undefined,
  };
  expect(status({ server: unknown }).problems).toEqual([]);
});

it('holds no silence against a worker from the time that Redis was away', () => {
  const { orders, keys } = outcome(worker('parser', { beatAt: ago(600) }), ago(3));
  expect({ orders, keys }).toEqual({ orders: [], keys: ['handover:parser'] });
});

it('restarts a crashed worker at once, then later, then slowly', () => {
  const wait = (count) => waitAfterCrashMs(restarts('crash', ...Array(count).fill(0)), policy, NOW);
  expect([1, 2, 5, 6, 20].map(wait)).toEqual([0, 1000, 4000, MINUTE, MINUTE]);
});

describe('a gap', () => {
  const search = { remaining: [], pages: 1, found: 3, missed: [] };
  const unfinished = { ...search, remaining: [{}] };
  it.each([
    [{}, 'waiting', true, 'to be searched'],
    [{ backfilled: true }, 'filled', false, 'backfill'],
    [{ search }, 'searched', false, 'can omit retweets'],
    [{ search: { ...search, missed: ['bio:x'] } }, 'partly searched', false, 'bio:x'],
    [{ search: { ...search, pages: 0, missed: ['bio:x'] } }, 'lost', false, 'bio:x'],
    [{ search: unfinished, left: 'the limit' }, 'partly searched', true, 'the limit'],
    [{ left: 'too long' }, 'not searched', true, 'until 2027-01-26T23:00:00Z'],
    [{ endAt: NOW - 8 * DAY }, 'lost', false, 'too old'],
  ])('with %j is %s', (change, state, fillable, why) => {
    const view = viewGap({ id: 1, startAt: NOW - HOUR, endAt: NOW, cause: '', ...change }, NOW);
    expect(view).toMatchObject({ state, fillable, why: expect.stringContaining(why) });
  });
});

it('says which outputs deliver exactly once, and why one does not', () => {
  const statusWith = (atLeastOnce) => {
    const heartbeat = { outputs: { events: { progressAt: ago(1), atLeastOnce } } };
    const observation = scene({ workers: { parser: { heartbeat } } });
    return statusOf(observation, judgeWorkers(observation.snapshot, policy), config);
  };
  expect(statusWith()).toMatchObject({ problems: [], outputs: [{ delivery: 'exactly-once' }] });
  expect(statusWith('Kafka refuses.')).toMatchObject({
    healthy: true,
    problems: [{ key: 'at-least-once:events', detail: 'Kafka refuses.' }],
    outputs: [{ delivery: 'at-least-once' }],
  });
});
