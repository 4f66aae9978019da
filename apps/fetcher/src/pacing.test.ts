import { HOUR, MINUTE } from '@amba/common';
import { XError } from '@amba/x';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import * as pacing from './pacing.ts';

const { afterAttempt, afterFailure, withoutBackOff, FRESH_PACING, nextAttemptAt } = pacing;

function waits(kind, count, from = FRESH_PACING) {
  let state = from;
  return Array.from({ length: count }, () => {
    state = afterFailure(state, new XError(kind), 0);
    return state.notBefore / 1000;
  });
}

it.each([
  ['closed', [0, 0.25, 0.5], 16],
  ['network', [0.25, 0.5, 0.75], 16],
  ['server', [5, 10, 20, 40, 80, 160, 320], 320],
  ['rate-limit', [60, 120, 240], 960],
  ['connection-limit', [5, 60, 120], 960],
  ['provisioning', [60, 60], 60],
  ['usage-cap', [300, 300], 300],
  ['unauthorized', [300, 300], 300],
])('after %s it waits %j seconds, and at most %i', (kind, first, ceiling) => {
  expect(waits(kind, first.length)).toEqual(first);
  expect(waits(kind, 2000).at(-1)).toBe(ceiling);
});

it('starts over only after a connection has stayed up', () => {
  const failed = afterFailure(FRESH_PACING, new XError('server'), 0);
  const closedAtOnce = afterFailure(failed, new XError('closed'), 0);
  expect(waits('server', 1, closedAtOnce)).toEqual([10]);
  expect(waits('server', 1, withoutBackOff(closedAtOnce))).toEqual([5]);
});

it("waits for a rate limit's reset, within reason", () => {
  const until = (at) => afterFailure(FRESH_PACING, new XError('rate-limit', '', at), 0).notBefore;
  expect([until(1), until(10 * MINUTE), until(9 * HOUR)]).toEqual([
    MINUTE,
    10 * MINUTE,
    15 * MINUTE,
  ]);
});

/** The times of all attempts in eight hours, with the state stored as JSON between any two. */
function outage(events) {
  const attemptsAt = [];
  let state = FRESH_PACING;
  for (let now = 0; now < 8 * HOUR; now = Math.max(now + 1, nextAttemptAt(state))) {
    const event = events[attemptsAt.push(now) % events.length];
    state = afterAttempt(JSON.parse(JSON.stringify(state)), now);
    if (event === 'reset') state = withoutBackOff(state);
    else if (event !== 'crash') state = afterFailure(state, new XError(event), now);
  }
  return attemptsAt;
}

it('never makes more than 50 attempts in 15 minutes, whatever happens', () => {
  const event = fc.constantFrom('crash', 'reset', 'closed', 'network', 'server', 'rate-limit');
  const property = fc.property(fc.array(event, { minLength: 1 }), (events) => {
    const attemptsAt = outage(events);
    const spans = attemptsAt.slice(50).map((at, index) => at - attemptsAt[index]);
    expect(Math.min(...spans)).toBeGreaterThan(15 * MINUTE);
  });
  fc.assert(property, { seed: 1, numRuns: 40, examples: [[['crash']], [['closed']]] });
});

it('is never locked out for long by its own attempts while the network is down', () => {
  const attemptsAt = outage(['network']);
  const pauses = attemptsAt.slice(1).map((at, index) => at - attemptsAt[index]);
  expect(Math.max(...pauses)).toBeLessThanOrEqual(36_000);
});
