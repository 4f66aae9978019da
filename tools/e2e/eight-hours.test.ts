// The fetcher's and the monitor's own loops, on a fake clock. Only X, Redis and mail are stand-ins.
import { HOUR, MINUTE, sleep } from '@amba/common';
import { parseConfig } from '@amba/config';
import { isSearched } from '@amba/gaps';
import { Leadership, Loop } from '@amba/worker';
import { XError } from '@amba/x';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Fetcher } from '../../apps/fetcher/src/fetcher.ts';
import { IntakeQueue } from '../../apps/fetcher/src/intake-queue.ts';
import { Alerting } from '../../apps/monitor/src/alerting.ts';
import { keepFillingGaps } from '../../apps/monitor/src/gap-filling.ts';
import { Watch } from '../../apps/monitor/src/watch.ts';

// The default thresholds, looked at as seldom as they allow, which keeps the test short.
const settings = { monitor: { checkEvery: '5s' } };
const config = parseConfig({ variables: {}, settings, origin: '', baseDir: '/' });
const START = Date.UTC(2027, 0, 20, 20);
const END = START + 8 * HOUR;

const nothing = async () => undefined;
const now = () => Date.now();
const log = { debug() {}, info() {}, warn() {}, error() {} };
const leadership = () => new Leadership({ hold: async () => true, lengthMs: Infinity });
const stored = { read: nothing, save: nothing };

/** X fails in these ways in turn until the end of the outage, and then sends tweets. */
function failingSource(kinds, attemptsAt) {
  return {
    async *read(signal) {
      const kind = kinds[attemptsAt.push(now()) % kinds.length];
      if (now() < END) throw new XError(kind);
      for (const from = now(); !signal.aborted; await sleep(20_000, signal)) {
        yield { lines: [Buffer.from('{}')], tweets: 1, coverage: { from, until: now() } };
      }
    },
  };
}

async function simulate(kinds) {
  vi.useFakeTimers({ now: START });
  onTestFinished(() => vi.useRealTimers());
  const [attemptsAt, mails, orders, gaps] = [[], [], [], []];
  const stop = new AbortController();
  const loops = [];
  const loop = () => loops[loops.push(new Loop(config.monitor.stallAfter, stop.signal, log)) - 1];

  let lastTweetAt = START;
  const readReceived = async () => ({ today: 0, thisMonth: 0 });
  function append({ lastTweetAt: at, coverage }) {
    lastTweetAt = at;
    gaps[0] ??= { id: 1, startAt: START, endAt: coverage.from, cause: 'the outage' };
    return readReceived();
  }
  const limits = {
    ...config.x,
    ...config.fetcher,
    ...config.monitor,
    budget: {},
    redisTimeout: 5000,
  };
  const queue = new IntakeQueue({ append, noteCause: nothing, readReceived, now, log }, limits);
  const fetcher = new Fetcher(
    {
      ...{ queue, now, log, leadership: leadership(), storedPacing: stored },
      ...{
        readCoverage: async () => ({ until: START }),
        sourceTime: now,
        endStreams: nothing,
        beat: nothing,
      },
      source: failingSource(kinds, attemptsAt),
      rules: { sync: nothing, problem() {} },
    },
    limits,
  );

  async function observe() {
    const at = now();
    const stuck = loops.some(({ dueInMs }) => dueInMs < 0);
    const activities = Object.entries({ fetcher: fetcher.activity, parser: {}, monitor: {} });
    const heartbeats = activities.map(([id, own]) => ({ ...own, id, pid: 1, beatAt: at, stuck }));
    const workers = heartbeats.map(({ id }) => ({
      id,
      role: id,
      pid: 1,
      createdAt: 0,
      beatAt: at,
      history: [],
    }));
    const outputs = [{ name: 'events', backlog: 0, counts: {} }];
    return {
      snapshot: {
        at,
        workers,
        heartbeats,
        outputs,
        lastTweetAt,
        recentGaps: gaps,
        received: await readReceived(),
        corrupt: [],
        coverage: {},
      },
      server: { usedBytes: 1, limitBytes: 100, evictionPolicy: 'noeviction', appendOnly: true },
    };
  }
  const send = async (_, { subject }) => mails.push(subject);
  const alerting = new Alerting({ channels: ['mail'], send, stored, now, log }, config.monitor);
  const orderRestart = async (id) => orders.push(id);
  const store = { observe, orderRestart, forgetWorkers: nothing, addSample: nothing };
  const watch = new Watch(
    {
      store,
      alerting,
      lossCheck: { check: async () => [] },
      now,
      log,
      leadership: leadership(),
      leaveMemo: nothing,
    },
    config,
  );
  const filling = {
    ...{ searcher: {}, leading: () => true, log },
    store: { now, saveGap: async (gap) => (gaps[0] = gap) },
    readNewGaps: async () => gaps.filter((gap) => !gap.left && !isSearched(gap)),
  };

  await fetcher.keepLease();
  const running = Promise.all([
    fetcher.collect(loop()).finally(() => queue.close()),
    queue.drain(loop()),
    watch.keepLooking(loop()),
    alerting.keepSending(loop(), 'mail', () => watch.mayAlert),
    keepFillingGaps(loop(), filling, config),
  ]);
  await vi.advanceTimersByTimeAsync(END + HOUR - START);
  stop.abort();
  await running;
  return { attemptsAt, mails, orders };
}

it.each([
  'network',
  'closed',
  'server',
  'rate-limit',
  'connection-limit',
  'credits',
  'credits network',
])(
  'eight hours of %s: at most six mails, no restart, and within the connection limit',
  async (kinds) => {
    const { attemptsAt, mails, orders } = await simulate(kinds.split(' '));
    expect(mails.length).toBeLessThanOrEqual(6);
    expect(mails.slice(-2)).toEqual([
      expect.stringContaining('gap'),
      expect.stringContaining('Recovered'),
    ]);
    expect(orders).toEqual([]);
    expect(
      attemptsAt.slice(50).filter((at, index) => at - attemptsAt[index] <= 15 * MINUTE),
    ).toEqual([]);
    expect(attemptsAt.at(-1) - END).toBeLessThanOrEqual(16 * MINUTE);
  },
);
