import { XError } from '@amba/x';
import { expect, it } from 'vitest';
import { FRESH_PACING } from './pacing.ts';
import { next } from './state.ts';

const timing = { silenceLimit: 30_000, timeScale: 1 };
const won = { type: 'lease-won', pacing: FRESH_PACING, coveredUntil: 5 };
const lost = { type: 'lease-lost' };
const read = { type: 'read' };
const added = { type: 'rules-added' };
const check = (kind) => ({ type: 'checked', obstacle: kind && { kind } });
const ended = (kind) => ({ type: 'ended', failure: kind && new XError(kind) });
const lapsed = (event) => ({ ...event, leaseLapsed: true });
const refused = [check(), ended('connection-limit')];
const endedOld = { type: 'old-stream-ended' };
const streaming = [won, check(), read];

/** A number among the events is that many seconds passing. */
function after(events) {
  let [state, now] = [{ phase: { state: 'starting' }, pacing: FRESH_PACING }, 1e12];
  for (const event of events) {
    if (typeof event === 'number') now += event * 1000;
    else state = next(state, event, now, timing);
  }
  const { phase, listeningSince, coveredUntil, pacing } = state;
  return {
    state: phase.state,
    trouble: phase.trouble?.kind,
    waits: (phase.retryAt - now) / 1000,
    listened: (now - listeningSince) / 1000,
    attempts: pacing.attemptsAt.length,
    coveredUntil,
  };
}

// prettier-ignore
it.each([
  ['does nothing without the lease', [check(), read], { state: 'starting', attempts: 0 }],
  ['stands by', [lost, check()], { state: 'standby', attempts: 0 }],
  ['counts an attempt before it connects', [won, check()], { state: 'connecting', attempts: 1 }],
  ['streams from the first read', streaming, { state: 'streaming', listened: 0 }],
  ['reconnects at once after one drop', [...streaming, ended('closed'), check()], { state: 'connecting', attempts: 2 }],
  ['backs off after a server error', [won, check(), ended('server'), check()], { state: 'backing-off', trouble: 'server', waits: 5 }],
  ['keeps the trouble on show while it probes', [won, check(), ended('server'), 5, check()], { state: 'connecting', trouble: 'server' }],
  ['is blocked by a bad token', [won, check(), ended('unauthorized'), check()], { state: 'blocked', waits: 300 }],
  ['makes no attempt without rules', [won, check('no-rules')], { state: 'blocked', attempts: 0 }],
  ['stops waiting when missing rules are added', [won, check(), ended('no-rules'), added, check()], { state: 'connecting' }],
  ['goes on waiting for other causes', [won, check(), ended('credits'), added, check()], { state: 'blocked' }],
  ['pauses for a full queue', [...streaming, ended(), check('queue-full')], { state: 'paused', coveredUntil: 5 }],
  ['asks for no backfill after a spent budget', [...streaming, ended(), check('budget'), check()], { state: 'connecting', coveredUntil: undefined }],
  ['keeps its back-off over a brief connection', [won, check(), ended('server'), 5, check(), read, 59, read, ended('server'), check()], { waits: 10 }],
  ['starts over after a lasting one', [won, check(), ended('server'), 5, check(), read, 60, read, ended('server'), check()], { waits: 5 }],
  ['listens on through a brief reconnection', [...streaming, 20, read, ended('closed'), 9, check(), read], { listened: 29 }],
  ['listens anew after a long one', [...streaming, ended('closed'), 61, check(), read], { listened: 0 }],
  ['stays the spare when its old connection ends', [...streaming, lost, read, ended('closed')], { state: 'standby' }],
  ['gives a spare time when its stream ends with the lease unconfirmed', [...streaming, lapsed(ended('closed')), lapsed(check())], { state: 'backing-off', waits: 30 }],
  ['stops giving it once the lease is confirmed', [...streaming, lapsed(ended('closed')), 1, check()], { state: 'connecting' }],
  ['stands by when the spare has the stream', [...streaming, lapsed(ended('closed')), 30, lapsed(check()), lapsed(ended('connection-limit'))], { state: 'standby' }],
  ['connects soon after ending the old stream at its second try', [won, ...refused, 5, ...refused, endedOld, check()], { waits: 5 }],
  ['tries again soon if X still counts the stream that it ended', [won, ...refused, endedOld, 5, ...refused, check()], { waits: 5 }],
  ['then waits as for a rate limit', [won, ...refused, endedOld, 5, ...refused, 5, ...refused, check()], { waits: 60 }],
  ['waits no longer for a clock that stepped back', [won, check(), ended('server'), -3600, check()], { waits: 5 }],
  ['listens anew after it has slept', [...streaming, 3600, read], { listened: 0 }],
])('%s', (_, events, expected) => {
  expect(after(events)).toMatchObject(expected);
});
