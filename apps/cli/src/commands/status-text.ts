import { duration, grouped, isoDate } from '@amba/common';
import type { Problem, Status } from '@amba/health';
import { plain, table } from '../terminal.ts';

export function describeProblems(problems: Problem[]): string {
  return problems
    .map(({ level, over, title, detail, remedy }) => {
      const label = level === 'alarm' && !over ? 'PROBLEM' : 'Note';
      return [`${label}: ${title}`, detail, remedy].map(plain).join('\n  ');
    })
    .join('\n');
}

export function describeStatus(status: Status): string {
  const ago = (at?: number): string => (at ? `${duration(status.at - at)} ago` : 'never');
  const workers = status.workers.map((worker) => [
    worker.id,
    worker.host,
    worker.pid ?? '',
    worker.state + (worker.retryAt ? ` (next try in ${duration(worker.retryAt - status.at)})` : ''),
    ago(worker.heartbeatAt),
    worker.restarts,
    worker.detail ?? '',
  ]);
  const outputs = status.outputs.map((output) => [
    output.name,
    output.state,
    grouped(output.delivered),
    grouped(output.backlog) + (output.waitingSince ? `, from ${ago(output.waitingSince)}` : ''),
    grouped(output.repeats),
    ago(output.lastDeliveryAt),
  ]);
  return [
    status.healthy ? 'Healthy' : 'Not healthy',
    describeProblems(status.problems),
    table(['WORKER', 'HOST', 'PID', 'STATE', 'HEARTBEAT', 'RESTARTS', ''], workers),
    table(['OUTPUT', 'STATE', 'DELIVERED', 'BACKLOG', 'REPEATS', 'LAST DELIVERY'], outputs),
    table([], figures(status, ago)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function figures(status: Status, ago: (at?: number) => string): string[][] {
  const { received, budget, usage, delayMs, gaps } = status;
  const outOf = (count: number, limit?: number): string =>
    grouped(count) + (limit ? ` of ${grouped(limit)}` : '');
  const list = (counts: Record<string, number>): string =>
    Object.entries(counts)
      .sort(([, a], [, b]) => b - a)
      .slice(0, 8)
      .map(([name, count]) => `${name} ${grouped(count)}`)
      .join(', ');
  const unfilled: Record<string, number> = {};
  for (const { state } of gaps)
    if (state !== 'filled') unfilled[state] = (unfilled[state] ?? 0) + 1;
  const outlook = usage?.exhaustedAt ? `runs out on ${isoDate(usage.exhaustedAt)}` : 'lasts';
  const cap = usage && `${outOf(usage.used, usage.cap)}; ${outlook}`;
  const otherLines = { ...status.notices, ...(status.cutLines > 0 && { cut: status.cutLines }) };
  return [
    ['Last byte', ago(Math.max(0, ...status.workers.map(({ lastByteAt = 0 }) => lastByteAt)))],
    ['Last tweet', ago(status.lastTweetAt)],
    ['Delay', delayMs === undefined ? '' : `${duration(delayMs)} from posting to receipt`],
    ['Received today', outOf(received.today, budget.daily)],
    ['This month', outOf(received.thisMonth, budget.monthly)],
    ['Cap at X', usage ? `${cap}; resets on ${isoDate(usage.resetAt)}` : ''],
    ['Matches', list(status.matches)],
    ['Other lines', list(otherLines)],
    ['Dead letters', grouped(status.deadLetters)],
    ['Gaps', grouped(status.gapCount)],
    ['Recent gaps', list(unfilled)],
  ].filter(([, value]) => value);
}
