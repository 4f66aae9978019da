import { duration, megabytes } from '@amba/common';
import { describeOtherLines, pointsOf } from '@amba/health';
import type { OutputStatus, Sample, Status, Tone, WorkerStatus } from '@amba/health';
import { html } from 'lit-html';
import { Chart } from './chart.ts';
import { number, UNKNOWN, type Clock } from './format.ts';
import { badge, card, note, table, type Html } from './parts.ts';

type State = WorkerStatus['state'] | OutputStatus['state'];

const STATES: [Tone, State[]][] = [
  ['good', ['streaming', 'working', 'idle', 'watching', 'up']],
  ['warn', ['backing-off', 'paused', 'waiting', 'quiet', 'silent', 'unserved']],
  ['bad', ['blocked', 'stalled', 'down', 'lost', 'failing']],
];

function stateOf({ state, detail }: WorkerStatus | OutputStatus, more: string | false): Html {
  const tone = STATES.find(([, states]) => states.includes(state))?.[0] ?? 'plain';
  return html`${badge(tone, state)}${note(detail)} ${note(more)}`;
}

const throughputChart = new Chart('Tweets a second', 'perSecond');
const backlogChart = new Chart('Tweets waiting', 'backlog');

function figure(title: string, value: string, text: string): Html {
  return html`<section class="card figure" aria-label=${title}>
    <h2>${title}</h2>
    <strong>${value}</strong>
    ${note(text)}
  </section>`;
}

/** What an operator looks for first, so it stands above the problems and fits a phone's screen. */
export function flow({ tweetsPerSecond, backlog }: Status): Html {
  const rate = tweetsPerSecond === undefined ? UNKNOWN : number(tweetsPerSecond);
  return html`<div class="flow">
    ${figure('Arriving', rate, 'tweets a second')}
    ${figure('Backlog', number(backlog), 'tweets waiting for delivery')}
  </div>`;
}

export function figures(status: Status, clock: Clock): Html {
  const { lastTweetAt, delayMs, delivered, deadLetters, outputs, redis } = status;
  const delay = delayMs === undefined ? '' : `${duration(delayMs)} after it was posted`;
  const limit = redis.limitBytes ? `of ${megabytes(redis.limitBytes)}` : 'no limit is set';
  const records = outputs.length > 1 ? `records, summed over ${outputs.length} outputs` : 'records';
  return html`<div class="figures">
    ${figure('Last tweet', lastTweetAt ? clock(lastTweetAt) : 'none yet', delay)}
    ${figure('Delivered', number(delivered), records)}
    ${figure('Dead letters', number(deadLetters), 'undeliverable, kept for a replay')}
    ${
      redis.usedBytes === undefined
        ? figure('Redis memory', 'unknown', 'this login may not use INFO')
        : figure('Redis memory', megabytes(redis.usedBytes), limit)
    }
  </div>`;
}

export function charts(status: Status, samples: Sample[]): Html {
  const points = pointsOf(samples);
  const others = describeOtherLines(status);
  return html`<div class="pair">
    ${card('Tweets a second', throughputChart.show(points, status.at), others && `so far also ${others}`)}
    ${card('Tweets waiting', backlogChart.show(points, status.at))}
  </div>`;
}

export function workers({ workers }: Status, clock: Clock): Html {
  const severalHosts = new Set(workers.map(({ host }) => host)).size > 1;
  const name = ({ id, host }: WorkerStatus): Html =>
    html`<b>${id}</b>${note(severalHosts && host)}`;
  const state = (worker: WorkerStatus): Html =>
    stateOf(worker, worker.retryAt !== undefined && `next attempt ${clock(worker.retryAt)}`);
  const rows = table(workers, ({ id }) => id, [
    { title: 'Worker', cell: name },
    { title: 'State', cell: state },
    { title: 'Heartbeat', kind: 'number', cell: ({ heartbeatAt }) => clock(heartbeatAt) },
    { title: 'Heard from X', kind: 'number', cell: ({ lastByteAt }) => clock(lastByteAt) },
    { title: 'Restarts', kind: 'number', cell: ({ restarts }) => number(restarts) },
    { title: 'Version', kind: 'number', cell: ({ version }) => version ?? UNKNOWN },
    { title: 'Process', kind: 'number', cell: ({ pid }) => String(pid ?? UNKNOWN) },
  ]);
  return card('Workers', rows);
}

export function outputs({ outputs, collection }: Status, clock: Clock): Html {
  const state = (output: OutputStatus): Html => {
    const held = output.state !== 'up' && output.waitingSince !== undefined;
    return stateOf(output, held && `oldest waiting tweet came ${clock(output.waitingSince)}`);
  };
  const rows = table(outputs.concat(collection ?? []), ({ name }) => name, [
    { title: 'Output', cell: ({ name }) => html`<b>${name}</b>` },
    { title: 'State', cell: state },
    { title: 'Last delivery', kind: 'number', cell: ({ lastDeliveryAt }) => clock(lastDeliveryAt) },
    { title: 'Backlog', kind: 'number', cell: ({ backlog }) => number(backlog) },
    { title: 'Delivered', kind: 'number', cell: ({ delivered }) => number(delivered) },
    { title: 'Duplicates', kind: 'number', cell: ({ repeats }) => number(repeats) },
    { title: 'Filtered out', kind: 'number', cell: ({ skipped }) => number(skipped) },
    { title: 'Lost', kind: 'number', cell: ({ lost }) => number(lost) },
  ]);
  return card('Outputs', rows);
}
