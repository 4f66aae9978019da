import { grouped, SECOND } from '@amba/common';
import Table from 'cli-table3';
import { FAULTS } from './faults.ts';
import type { Played } from './rounds.ts';
import type { Result } from './run.ts';

const OVERLAPPING = 'several at once';

export function seconds(lengthMs: number): string {
  return `${(lengthMs / SECOND).toFixed(1)} s`;
}

function table(head: string[], rows: string[][]): string {
  const colAligns = head.map((_, column) => (column === 0 ? 'left' : 'right'));
  const layout = new Table({ head, colAligns, style: { head: [], border: [], compact: true } });
  layout.push(...rows);
  return layout.toString();
}

function recoveryRows(played: Played[]): string[][] {
  return [...Object.keys(FAULTS), OVERLAPPING].flatMap((kind) => {
    const times = played
      .filter(({ struck }) => kind === (struck.length > 1 ? OVERLAPPING : struck[0]))
      .map(({ recoveryMs }) => recoveryMs)
      .sort((a, b) => a - b);
    if (times.length === 0) return [];
    return [
      [kind, String(times.length), seconds(times[times.length >> 1]!), seconds(times.at(-1)!)],
    ];
  });
}

export function report(result: Result): string {
  const { played, posted, sent, reachedRedis, broken } = result;
  const faults = played.flatMap(({ struck }) => struck).length;
  const outputRows = result.outputs.map(({ name, delivered, repeated, missing, torn }) => [
    name,
    ...[posted, sent, reachedRedis, delivered, repeated, missing, torn].map(grouped),
  ]);
  return [
    table(['Fault', 'Rounds', 'Median recovery', 'Longest'], recoveryRows(played)),
    table(
      ['Output', 'Posted', 'Sent', 'Reached Redis', 'Delivered', 'Repeated', 'Missing', 'Torn'],
      outputRows,
    ),
    `${faults} faults in ${played.length} rounds, and ${result.gaps} recorded gaps.`,
    `At most ${result.peakAttempts} attempts to connect in one of X's windows.`,
    ...(broken.length > 0
      ? broken.map((line) => `BROKEN: ${line}`)
      : [
          'Every guarantee held. Whatever is missing lies in a gap, and search does not return it.',
        ]),
  ].join('\n');
}
