import { duration, megabytes, MINUTE } from '@amba/common';
import type { OutputStatus, Sample, Status, WorkerStatus } from '@amba/health';
import { html } from 'lit-html';
import { Chart } from './chart.ts';
import { number, plural, UNKNOWN, type Clock } from './format.ts';
import type { Tone } from './knowledge.ts';
import { badge, card, note, table, type Html } from './parts.ts';
import { pointsOf } from './series.ts';

type State = WorkerStatus['state'] | OutputStatus['state'];

const STATES: [Tone, State[]][] = [
  ['good', ['streaming', 'working', 'idle', 'watching', 'up']],
  ['warn', ['backing-off', 'paused', 'waiting', 'quiet', 'unserved']],
  ['bad', ['blocked', 'stalled', 'down', 'lost', 'failing']],
];

function stateOf({ state, detail }: WorkerStatus | OutputStatus, more: string | false): Html {
  const tone = STATES.find(([, states]) => states.includes(state))?.[0] ?? 'plain';
  return html`${badge(tone, state)}${note(detail)} ${note(more)}`;
}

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
  const state = (worker: WorkerStatus): Html =>
    stateOf(worker, worker.retryAt !== undefined && `next attempt ${clock(worker.retryAt)}`);
  const rows = table(workers, ({ id }) => id, [
    { title: 'Worker', cell: name },
    { title: 'State', cell: state },
    { title: 'Heartbeat', kind: 'number', cell: ({ heartbeatAt }) => clock(heartbeatAt) },
    { title: 'Last byte', kind: 'number', cell: ({ lastByteAt }) => clock(lastByteAt) },
    { title: 'Restarts', kind: 'number', cell: ({ restarts }) => number(restarts) },
    { title: 'Process', kind: 'number', cell: ({ pid }) => String(pid ?? UNKNOWN) },
  ]);
  return card('Workers', rows);
}

export function outputs({ outputs }: Status, clock: Clock): Html {
  const state = (output: OutputStatus): Html => {
    const held = output.state !== 'up' && output.waitingSince !== undefined;
    return stateOf(output, held && `oldest waiting tweet came ${clock(output.waitingSince)}`);
  };
  const rows = table(outputs, ({ name }) => name, [
    { title: 'Output', cell: ({ name }) => html`<b>${name}</b>` },
    { title: 'State', cell: state },
    { title: 'Last delivery', kind: 'number', cell: ({ lastDeliveryAt }) => clock(lastDeliveryAt) },
    { title: 'Backlog', kind: 'number', cell: ({ backlog }) => number(backlog) },
    { title: 'Delivered', kind: 'number', cell: ({ delivered }) => number(delivered) },
    { title: 'Repeats', kind: 'number', cell: ({ repeats }) => number(repeats) },
    { title: 'Skipped', kind: 'number', cell: ({ skipped }) => number(skipped) },
    { title: 'Lost', kind: 'number', cell: ({ lost }) => number(lost) },
  ]);
  return card('Outputs', rows);
}
