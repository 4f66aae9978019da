import { grouped, SECOND } from '@amba/common';
import { createdAt, type Tweet } from '@amba/tweets';
import Table from 'cli-table3';
import { FAULT_NAMES } from './faults/index.ts';
import type { Played, Struck } from './rounds.ts';
import type { Result } from './run.ts';
import type { Breach } from './verdict.ts';

const EXAMPLES = 3;

function seconds(lengthMs: number): string {
  return `${(lengthMs / SECOND).toFixed(1)} s`;
}

function table(head: string[], rows: [string, ...number[]][]): string {
  const colAligns = head.map((_, column) => (column === 0 ? 'left' : 'right'));
  const layout = new Table({ head, colAligns, style: { head: [], border: [], compact: true } });
  layout.push(...rows.map(([name, ...counts]) => [name, ...counts.map(grouped)]));
  return layout.toString();
}

export function describeRound({ struck, recoveryMs }: Played): string {
  const names = struck
    .toSorted((a, b) => a.fromAt - b.fromAt)
    .map(({ name, caught }) => (caught ? `${name} (${caught.output} ${caught.moment})` : name));
  const outcome = recoveryMs === undefined ? 'no recovery' : `recovered in ${seconds(recoveryMs)}`;
  return `${names.join(', ')}: ${outcome}`;
}

/** Names a few of the tweets, and the round in or after which each was posted. */
function describeBreach({ what, ids }: Breach, played: Played[]): string[] {
  const examples = ids.slice(0, EXAMPLES).map((id) => {
    if (!/^\d+$/.test(id)) return `  ${id}`;
    const at = createdAt({ id } as Tweet);
    const round = played.findLast(({ fromAt }) => fromAt <= at) ?? played[0];
    return `  ${id}, posted at ${new Date(at).toISOString()}, near ${round && describeRound(round)}`;
  });
  return [`BROKEN: ${what}`, ...examples];
}

function countsOf(faults: Struck[]): [number, number] {
  return [faults.length, faults.filter(({ caught }) => caught).length];
}

export function report(result: Result): string {
  const { played, posted, reachedRedis, broken, keptIn } = result;
  const faults = played.flatMap(({ struck }) => struck);
  const alone = played.flatMap(({ struck }) => (struck.length === 1 ? struck : []));
  const times = played.flatMap(({ recoveryMs }) => recoveryMs ?? []).sort((a, b) => a - b);
  const [median = 0, longest = 0] = [times[times.length >> 1], times.at(-1)];
  const faultRows = FAULT_NAMES.map((kind): [string, ...number[]] => {
    const ofKind = ({ name }: Struck): boolean => name === kind;
    return [kind, ...countsOf(faults.filter(ofKind)), alone.filter(ofKind).length];
  });
  return [
    table(
      ['Fault', 'Struck', 'Caught a batch', 'Alone'],
      [...faultRows, ['all', ...countsOf(faults), alone.length]],
    ),
    table(
      ['Output', 'Delivered', 'Dead letters', 'Beyond search', 'Lost', 'Repeated', 'Torn'],
      result.outputs.map(({ name, delivered, deadLetters, beyondSearch, lost, repeated, torn }) => [
        name,
        ...[delivered, deadLetters, beyondSearch, lost, repeated, torn],
      ]),
    ),
    `${grouped(posted)} tweets were posted, and ${grouped(reachedRedis)} reached Redis.`,
    `${result.takeovers} takeovers, and ${grouped(result.resent)} events sent to Kafka again.`,
    `${played.length} rounds. Recovery took ${seconds(median)} in the median, and at most ${seconds(longest)}.`,
    `${result.gaps} recorded gaps. At most ${result.peakAttempts} attempts to connect in one of X's windows.`,
    ...broken.flatMap((breach) => describeBreach(breach, played)),
    broken.length === 0 ? 'Every guarantee held.' : `The evidence is in ${keptIn}`,
  ].join('\n');
}
