import { statSync } from 'node:fs';
import { grouped, SECOND } from '@amba/common';
import { distPath } from '@amba/testing';
import { floorUs } from '../archive.ts';
import type { Lab } from '../lab.ts';
import { inTurn, median, TWEETS } from '../plan.ts';
import { runNode } from '../processes.ts';
import { atMost, megabytes, times, whole, type Findings } from '../report.ts';
import { writeShapes, type ArchiveFile } from '../shapes.ts';

const STREAM_LINES = 'Stream lines';

export async function convert(lab: Lab): Promise<Findings> {
  const { path, lines } = await lab.archive();
  const files = [
    { shape: STREAM_LINES, path, tweets: lines.length },
    ...writeShapes(lines.slice(0, TWEETS)),
  ];
  const runs = await inTurn<string, number>({
    floor: () => floorUs(lines),
    ...Object.fromEntries(files.map((file) => [file.shape, () => convertUs(file)])),
  });
  const floor = median(runs.floor!);
  const toFloor = (shape: string): number => median(runs[shape]!) / floor;
  return {
    title: '`convert` to events',
    head: ['Archive', 'Tweets', 'Size', 'Tweets/s', 'To the floor'],
    rows: files.map(({ shape, path, tweets }) => [
      shape,
      whole(tweets),
      megabytes(statSync(path).size),
      whole((1000 * SECOND) / median(runs[shape]!)),
      times(toFloor(shape)),
    ]),
    notes: [`The floor is ${floor.toFixed(1)} µs a stream line.`],
    targets: [atMost('`convert` of stream lines, to the floor', toFloor(STREAM_LINES), 2.5)],
  };
}

/** The elapsed microseconds a tweet, the start of the process included. */
async function convertUs({ path, tweets }: ArchiveFile): Promise<number> {
  const { elapsedMs, stderr } = await runNode([distPath('amba-twitter'), 'convert', path]);
  if (!stderr.includes(`${grouped(tweets)} written`)) throw new Error(`${path}: ${stderr}`);
  return (elapsedMs * 1000) / tweets;
}
