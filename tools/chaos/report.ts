import { grouped, SECOND } from '@amba/common';
import Table from 'cli-table3';
import { FAULTS, type FaultName } from './faults.ts';
import type { Played } from './rounds.ts';
import type { Result } from './run.ts';

export function seconds(lengthMs: number): string {
  return `${(lengthMs / SECOND).toFixed(1)} s`;
}

function table(head: string[], rows: string[][]): string {
  const colAligns = head.map((_, column) => (column === 0 ? 'left' : 'right'));
  const layout = new Table({ head, colAligns, style: { head: [], border: [], compact: true } });
  layout.push(...rows);
  return layout.toString();
}

/** The number of these rounds, and the median and the longest of their times to recover. */
function recoveries(rounds: Played[]): string[] {
  const times = rounds.map(({ recoveryMs }) => recoveryMs).sort((a, b) => a - b);
  if (times.length === 0) return ['0', '', ''];
  const median = (times[(times.length - 1) >> 1]! + times[times.length >> 1]!) / 2;
  return [String(times.length), seconds(median), seconds(times.at(-1)!)];
}

/** A time to recover is put down to a kind of fault only where that fault struck alone. */
function faultRows(played: Played[]): string[][] {
  const row = (kind: string, rounds: Played[], timed: Played[]): string[][] =>
    rounds.length === 0 ? [] : [[kind, String(rounds.length), ...recoveries(timed)]];
  const overlapping = played.filter(({ struck }) => struck.length > 1);
  const kinds = (Object.keys(FAULTS) as FaultName[]).flatMap((kind) => {
    const rounds = played.filter(({ struck }) => struck.includes(kind));
    return row(
      kind,
      rounds,
      rounds.filter(({ struck }) => struck.length === 1),
    );
  });
  return [...kinds, ...row('several at once', overlapping, overlapping)];
}

export function report(result: Result): string {
  const { played, posted, sent, reachedRedis, broken } = result;
  const faults = played.flatMap(({ struck }) => struck).length;
  const outputRows = result.outputs.map(({ name, delivered, repeated, missing, torn }) => [
    name,
    ...[posted, sent, reachedRedis, delivered, repeated, missing, torn].map(grouped),
  ]);
  return [
    table(['Fault', 'Rounds', 'Timed', 'Median recovery', 'Longest'], faultRows(played)),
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
