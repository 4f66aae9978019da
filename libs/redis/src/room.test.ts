import { expect, it } from 'vitest';
import { hasRoom } from './room.ts';

const AT = 1e6;
const up = (backlog) => ({ backlog, counts: { lastDeliveryAt: AT } });
const down = (backlog) => ({ backlog, counts: {} });
const percent = (usedBytes) => ({ usedBytes, limitBytes: 100 });
const unknown = { limitBytes: 0 };

it.each([
  ['short backlogs', [up(10), up(4999)], percent(10), true, true],
  ['a short backlog that fills a small Redis', [up(900)], percent(50), false, false],
  ['a Redis that is full of other things', [up(0)], percent(90), true, true],
  ['one output that is down', [up(0), down(90_000)], percent(49), true, false],
  ['one output that is slow', [up(0), up(9000)], percent(10), true, false],
  ['the only output down', [down(9000)], percent(10), true, false],
  ['every output working off a backlog', [up(5000), up(9000)], percent(10), false, false],
  ['an outage that has taken half the memory', [up(0), down(9000)], percent(50), false, false],
  ['an outage, with the memory unknown', [up(0), down(49_999)], unknown, true, false],
  ['a long outage, with the memory unknown', [up(0), down(50_000)], unknown, false, false],
  ['short backlogs, with the memory unknown', [up(10)], unknown, true, true],
])('with %s', (_, outputs, server, forMissed, forBulk) => {
  const snapshot = { at: AT, outputs, backlog: Math.max(...outputs.map(({ backlog }) => backlog)) };
  expect(['missed', 'bulk'].map((work) => hasRoom(work, snapshot, server))).toEqual([
    forMissed,
    forBulk,
  ]);
});
