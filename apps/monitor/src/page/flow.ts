import { duration, megabytes, MINUTE } from '@amba/common';
import type { OutputStatus, Sample, Status, WorkerStatus } from '@amba/health';
import { html } from 'lit-html';
import { Chart } from './chart.ts';
import { number, plural, UNKNOWN, type Clock } from './format.ts';
import type { Tone } from './knowledge.ts';
import { badge, card, note, table, type Html } from './parts.ts';
import { pointsOf } from './series.ts';

const WORKER_TONES: Record<WorkerStatus['state'], Tone> = {
  streaming: 'good',
  working: 'good',
  idle: 'good',
  watching: 'good',
  starting: 'plain',
  standby: 'plain',
  connecting: 'plain',
  'backing-off': 'warn',
  paused: 'warn',
  waiting: 'warn',
  quiet: 'warn',
  blocked: 'bad',
  stalled: 'bad',
  down: 'bad',
  lost: 'bad',
};
const OUTPUT_TONES: Record<OutputStatus['state'], Tone> = {
  up: 'good',
  unserved: 'warn',
  failing: 'bad',
};

const throughputChart = new Chart('Records a second', 'perSecond');
const backlogChart = new Chart('Tweets waiting', 'backlog');

function figure(title: string, value: string, text: string): Html {
  return html`<section class="card figure" aria-label=${title}>
    <h2>${title}</h2>
    <strong>${value}</strong>
    ${note(text)}
  </section>`;
}

export function figures(status: Status, clock: Clock): Html {
  const { lastTweetAt, delayMs, delivered, deadLetters, cutLines, notices, redis } = status;
  const delay = delayMs === undefined ? '' : `${duration(delayMs)} after it was posted`;
  const limit = redis.limitBytes ? `of ${megabytes(redis.limitBytes)}` : 'no limit is set';
  const noticeCount = Object.values(notices).reduce((sum, count) => sum + count, 0);
  const otherLines = `${plural(noticeCount, 'notice')}, ${plural(cutLines, 'cut line')}`;
  return html`<div class="figures">
    ${figure('Last tweet', lastTweetAt ? clock(lastTweetAt) : 'none yet', delay)}
    ${figure('Delivered', number(delivered), 'records, all outputs')}
    ${figure('Dead letters', number(deadLetters), `also ${otherLines}`)}
    ${figure('Redis memory', megabytes(redis.usedBytes), limit)}
  </div>`;
}

export function charts({ at, backlog }: Status, samples: Sample[]): Html {
  const points = pointsOf(samples);
  const rate = points.findLast((point) => at - point.at < MINUTE)?.perSecond ?? null;
  const throughput = html`<b>${rate === null ? UNKNOWN : number(rate)}</b> records a second`;
  const waiting = html`<b>${number(backlog)}</b> waiting`;
  return html`<div class="pair">
    ${card('Throughput', throughputChart.show(points, at), throughput)}
    ${card('Backlog', backlogChart.show(points, at), waiting)}
  </div>`;
}

export function workers({ workers }: Status, clock: Clock): Html {
  const severalHosts = new Set(workers.map(({ host }) => host)).size > 1;
  const name = ({ id, host }: WorkerStatus): Html =>
    html`<b>${id}</b>${note(severalHosts && host)}`;
  const state = ({ state, detail, retryAt }: WorkerStatus): Html =>
    html`${badge(WORKER_TONES[state], state)}${note(detail)}
    ${note(retryAt !== undefined && `next attempt ${clock(retryAt)}`)}`;
  const rows = table(workers, ({ id }) => id, [
    { title: 'Worker', cell: name },
    { title: 'State', kind: 'prose', cell: state },
    { title: 'Heartbeat', kind: 'number', cell: ({ heartbeatAt }) => clock(heartbeatAt) },
    { title: 'Last byte', kind: 'number', cell: ({ lastByteAt }) => clock(lastByteAt) },
    { title: 'Restarts', kind: 'number', cell: ({ restarts }) => number(restarts) },
    { title: 'Process', kind: 'number', cell: ({ pid }) => String(pid ?? UNKNOWN) },
  ]);
  return card('Workers', rows);
}

export function outputs({ outputs }: Status, clock: Clock): Html {
  const state = ({ state, detail, waitingSince }: OutputStatus): Html =>
    html`${badge(OUTPUT_TONES[state], state)}${note(detail)}
    ${note(state !== 'up' && waitingSince !== undefined && `oldest waiting tweet came ${clock(waitingSince)}`)}`;
  const rows = table(outputs, ({ name }) => name, [
    { title: 'Output', cell: ({ name }) => html`<b>${name}</b>` },
    { title: 'State', kind: 'prose', cell: state },
    { title: 'Last delivery', kind: 'number', cell: ({ lastDeliveryAt }) => clock(lastDeliveryAt) },
    { title: 'Backlog', kind: 'number', cell: ({ backlog }) => number(backlog) },
    { title: 'Delivered', kind: 'number', cell: ({ delivered }) => number(delivered) },
    { title: 'Repeats', kind: 'number', cell: ({ repeats }) => number(repeats) },
    { title: 'Skipped', kind: 'number', cell: ({ skipped }) => number(skipped) },
    { title: 'Lost', kind: 'number', cell: ({ lost }) => number(lost) },
  ]);
  return card('Outputs', rows);
}
