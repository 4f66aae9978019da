// The fetcher's pacing, the monitor's judging and its incidents together, with the default
// thresholds, on a clock of their own.
import { HOUR, MINUTE } from '@amba/common';
import { parseConfig } from '@amba/config';
import { reasonToLeave } from '@amba/gaps';
import { advance, compose, judgeWorkers, NO_INCIDENTS, statusOf } from '@amba/health';
import { afterAttempt, afterFailure, FRESH_PACING, nextAttemptAt, XError } from '@amba/x';
import { expect, it } from 'vitest';

const config = parseConfig({ variables: {}, settings: {}, origin: '', baseDir: '/' });
const server = { usedBytes: 1, limitBytes: 100, evictionPolicy: 'noeviction', appendOnly: true };
const START = Date.UTC(2027, 0, 20, 20);
const END = START + 8 * HOUR;

function snapshotAt(at, fetcher, lastTweetAt, recentGaps) {
  const reports = Object.entries({ fetcher, parser: {}, monitor: {} }).map(([id, activity]) => ({
    ...{ id, pid: 1, beatAt: at, dueAt: at + 1 },
    ...activity,
  }));
  const slots = reports.map(({ id }) => ({
    id,
    role: id,
    pid: 1,
    createdAt: 0,
    beatAt: at,
    history: [],
  }));
  const outputs = [{ name: 'events', backlog: 0, counts: {} }];
  return { at, slots, reports, outputs, lastTweetAt, recentGaps, corrupt: [], coverage: {} };
}

function simulate(kinds) {
  const [attemptsAt, mails, orders, gaps] = [[], [], [], []];
  let [pacing, incidents] = [FRESH_PACING, NO_INCIDENTS];
  for (let now = START; now < END + 4 * HOUR; now += 10_000) {
    while (gaps.length === 0 && nextAttemptAt(pacing) <= now) {
      const at = Math.max(START, nextAttemptAt(pacing));
      const failure = new XError(kinds[attemptsAt.push(at) % kinds.length]);
      pacing = afterFailure(afterAttempt(pacing, at), failure, at);
      const gap = { id: 1, startAt: START, endAt: at, cause: failure.message };
      if (at >= END) gaps.push({ ...gap, left: reasonToLeave(gap, config) });
    }
    const snapshot = gaps.length
      ? snapshotAt(now, { state: 'streaming', listeningSince: gaps[0].endAt }, now, gaps)
      : snapshotAt(now, { state: 'backing-off', ...pacing }, START, gaps);
    const verdicts = judgeWorkers(snapshot, config.monitor);
    const next = advance(
      incidents,
      { ...statusOf({ snapshot, server }, verdicts, config), now },
      config.monitor,
    );
    incidents = next.incidents;
    orders.push(...verdicts.filter(({ order }) => order));
    if (next.news) mails.push(compose(next.news, now).subject);
  }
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
])('eight hours of %s: at most six mails, no restart, and within the connection limit', (kinds) => {
  const { attemptsAt, mails, orders } = simulate(kinds.split(' '));
  expect(mails.length).toBeLessThanOrEqual(6);
  expect(mails.slice(-2)).toEqual([
    expect.stringContaining('gap'),
    expect.stringContaining('Recovered'),
  ]);
  expect(orders).toEqual([]);
  expect(attemptsAt.slice(50).filter((at, index) => at - attemptsAt[index] <= 15 * MINUTE)).toEqual(
    [],
  );
  expect(attemptsAt.at(-1) - END).toBeLessThanOrEqual(16 * MINUTE);
});
