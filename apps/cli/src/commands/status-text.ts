import { duration, grouped, isoDate, isoSeconds, tweets } from '@amba/common';
import { describeGapCount, describeOtherLines, headlineOf, severityOf } from '@amba/health';
import type { Problem, Status } from '@amba/health';
import { describeOutlook } from '@amba/spending';
import { plain, table } from '../terminal.ts';

const LABELS = { alarm: 'PROBLEM', temporary: 'Temporary', warning: 'Warning', over: 'Over' };
const SHOWN_RESTARTS = 5;

export function describeHealth({
  healthy,
  problems,
}: Pick<Status, 'healthy' | 'problems'>): string {
  const { title, text } = headlineOf(problems);
  const describe = (problem: Problem): string =>
    [`${LABELS[severityOf(problem)]}: ${problem.title}`, problem.detail, problem.remedy]
      .map(plain)
      .join('\n  ');
  return [`${healthy ? title : 'Not healthy'}\n${text}`, ...problems.map(describe)].join('\n\n');
}

export function describeStatus(status: Status): string {
  const ago = (at?: number): string => (at ? `${duration(status.at - at)} ago` : 'never');
  const workers = status.workers.map((worker) => [
    worker.id,
    worker.host,
    worker.pid ?? '',
    worker.version ?? '',
    worker.state + (worker.retryAt ? ` (next try in ${duration(worker.retryAt - status.at)})` : ''),
    ago(worker.heartbeatAt),
    worker.restarts,
    worker.detail ?? '',
  ]);
  const served = status.outputs.concat(status.collection ?? []);
  const outputs = served.map((output) => [
    output.name,
    output.state,
    grouped(output.delivered),
    grouped(output.backlog) + (output.waitingSince ? `, from ${ago(output.waitingSince)}` : ''),
    grouped(output.repeats),
    ago(output.lastDeliveryAt),
    output.detail ?? '',
  ]);
  const restarts = status.restarts
    .slice(0, SHOWN_RESTARTS)
    .map(({ id, at, reason }) => [id, isoSeconds(at), reason]);
  return [
    describeHealth(status),
    table([], figures(status, ago)),
    table(['WORKER', 'HOST', 'PID', 'VERSION', 'STATE', 'HEARTBEAT', 'RESTARTS', ''], workers),
    table(['OUTPUT', 'STATE', 'DELIVERED', 'BACKLOG', 'DUPLICATES', 'LAST DELIVERY', ''], outputs),
    ...(restarts.length > 0 ? [table(['RESTARTED', 'AT', 'BECAUSE'], restarts)] : []),
  ].join('\n\n');
}

function figures(status: Status, ago: (at?: number) => string): string[][] {
  const { at, tweetsPerSecond: rate, received, budgets, usage, delayMs } = status;
  const spent = (period: 'daily' | 'monthly', count: number): string => {
    const view = budgets.find((budget) => budget.period === period);
    if (!view) return grouped(count);
    return `${grouped(count)} of ${grouped(view.limit)}. ${describeOutlook(view, at)}`;
  };
  const list = (counts: Record<string, number>): string =>
    Object.entries(counts)
      .sort(([, a], [, b]) => b - a)
      .slice(0, 8)
      .map(([name, count]) => `${name} ${grouped(count)}`)
      .join(', ');
  const gapStates: Record<string, number> = {};
  for (const { state } of status.gaps) gapStates[state] = (gapStates[state] ?? 0) + 1;
  const recovered = status.gaps.reduce((sum, gap) => sum + (gap.recovered ?? 0), 0);
  const cap = usage?.cap ? ` of ${grouped(usage.cap)}. ${describeOutlook(usage, at)}` : '';
  return [
    [
      'Arriving',
      rate === undefined ? 'not measured yet' : `${Number(rate.toFixed(1))} tweets a second`,
    ],
    ['Backlog', `${tweets(status.backlog)} waiting for delivery`],
    ['Last tweet', ago(status.lastTweetAt)],
    ['Heard from X', ago(Math.max(0, ...status.workers.map(({ lastByteAt = 0 }) => lastByteAt)))],
    ['Delay', delayMs === undefined ? '' : `${duration(delayMs)} from posting to receipt`],
    ['Received today', spent('daily', received.today)],
    ['This month', spent('monthly', received.thisMonth)],
    ['Counted by X', usage ? `${grouped(usage.used)}${cap}` : ''],
    ['X resets on', usage ? isoDate(usage.resetAt) : ''],
    ['Matches', list(status.matches)],
    ['Also received', describeOtherLines(status)],
    ['Dead letters', `${grouped(status.deadLetters)} undeliverable, kept for a replay`],
    ['Gaps', describeGapCount(status)],
    ['Latest gaps', list(gapStates) + (recovered > 0 ? `; ${tweets(recovered)} recovered` : '')],
  ].filter(([, value]) => value);
}
