import { DAY, HOUR, MINUTE, SECOND } from '@amba/common';
import type { Problem, Sample, Status } from '@amba/health';
import type { View } from './view.ts';

/** Far from the real time, so that a use of the wrong clock shows. */
export const NOW = Date.UTC(2031, 4, 20, 12);

const samples: Sample[] = Array.from({ length: 200 }, (_, step) => ({
  at: NOW - (199 - step) * 6 * SECOND,
  received: 300 * step + Math.round(200 * Math.sin(step / 5)),
  delivered: 300 * step + Math.round(200 * Math.sin(step / 5)),
  backlog: step % 7,
}));

const beating = {
  host: 'host-a',
  version: '2.3.4',
  well: true,
  restarts: 0,
  heartbeatAt: NOW - 2 * SECOND,
};

// prettier-ignore
const status: Status = {
  healthy: true,
  at: NOW,
  problems: [],
  workers: [
    { ...beating, id: 'fetcher', role: 'fetcher', pid: 101, state: 'streaming', lastByteAt: NOW - 3 * SECOND },
    { ...beating, id: 'parser-1', role: 'parser', pid: 102, state: 'working' },
    { ...beating, id: 'monitor', role: 'monitor', pid: 103, state: 'watching' },
  ],
  backlog: 3,
  tweetsPerSecond: 50,
  delivered: 59_700,
  outputs: [{ name: 'events', state: 'up', backlog: 3, delivered: 59_700, repeats: 12, skipped: 0, lost: 0, lastDeliveryAt: NOW - 4 * SECOND }],
  lastTweetAt: NOW - 5 * SECOND,
  delayMs: 6500,
  received: { today: 21_000, thisMonth: 410_000 },
  budget: {},
  budgets: [],
  usage: { at: NOW - 5 * MINUTE, used: 412_000, cap: 1_000_000, resetDay: 1, resetAt: Date.UTC(2031, 5, 1), exhaustedAt: null },
  matches: { preprints: 9100, doi: 38_000, publishers: 12_600 },
  notices: { disconnect: 1 },
  deadLetters: 0,
  cutLines: 0,
  gapCount: 0,
  gaps: [],
  restarts: [],
  redis: { usedBytes: 12 * 2 ** 20, limitBytes: 2 ** 30 },
};

/** A made-up view of a healthy pipeline, for tests. */
export function viewWith(changes: Partial<Status> = {}): View {
  const changed = { ...status, ...changes };
  const { at, healthy, problems } = changed;
  return { at, healthy, problems, status: changed, incidents: [], samples };
}

function alarm(key: string, title: string, detail: string, remedy: string): Problem {
  return { key, level: 'alarm', title, detail, remedy };
}

export function blindView(): View {
  const problems = [alarm('redis:down', 'Redis is not answering', 'Refused.', 'Bring it back.')];
  return { at: NOW, healthy: false, problems, incidents: [], samples: [] };
}

/** A view with something in every optional field. */
// prettier-ignore
export function troubledView(): View {
  const failing = alarm('output:events', 'The output events cannot deliver', 'No broker answers.', 'Mend the output.');
  const letters: Problem = { ...alarm('dead-letters:1', 'There are dead letters', '4 so far.', 'Replay or purge them.'), level: 'warning' };
  const view = viewWith({
    healthy: false,
    problems: [failing, letters],
    workers: [
      { ...status.workers[0]!, state: 'backing-off', detail: 'X answered 503', retryAt: NOW + 40 * SECOND },
      { ...status.workers[1]!, state: 'stalled', well: false, detail: 'it sent no heartbeat for 16 s', restarts: 2, host: 'host-b' },
      status.workers[2]!,
    ],
    backlog: 8200,
    collection: { ...status.outputs[0]!, name: '(collection)' },
    outputs: [{ ...status.outputs[0]!, state: 'failing', detail: 'No broker answers', backlog: 8200, waitingSince: NOW - 3 * MINUTE }],
    budget: { daily: 30_000, monthly: 900_000 },
    budgets: [
      { period: 'daily', used: 21_000, limit: 30_000, resetAt: NOW + 12 * HOUR, exhaustedAt: NOW + 3 * HOUR },
      { period: 'monthly', used: 410_000, limit: 900_000, resetAt: Date.UTC(2031, 5, 1), exhaustedAt: null },
    ],
    usage: { ...status.usage!, used: 850_000, exhaustedAt: NOW + 3 * DAY },
    deadLetters: 4,
    gapCount: 1,
    gaps: [
      { id: null, startAt: NOW - MINUTE, endAt: null, cause: 'X answered 503', state: 'open', why: 'there is no connection yet', found: 0, recovered: 0, fillable: false },
      { id: 1, startAt: NOW - 5 * HOUR, endAt: NOW - 3 * HOUR, cause: 'the fetcher was not running', state: 'partly searched', why: 'the limit of tweets was reached', found: 5000, recovered: 4200, fillable: true },
    ],
    restarts: [{ id: 'parser-1', at: NOW - 10 * MINUTE, kind: 'crash', reason: 'it ended with SIGKILL' }],
  });
  const incidents = [
    { ...failing, openedAt: NOW - 3 * MINUTE },
    { ...alarm('quiet', 'No tweets are arriving', 'Keep-alives only.', 'Check the rules.'), openedAt: NOW - DAY, closedAt: NOW - DAY + HOUR },
  ];
  return { ...view, incidents, samples: samples.filter((_, step) => step < 80 || step > 110) };
}
