import { DAY, SECOND } from '@amba/common';
import { append, readServerInfo, withRedis } from '@amba/redis';
import type { Lab, Stand } from '../lab.ts';
import { TWEETS } from '../plan.ts';
import { times, whole, type Findings } from '../report.ts';

/** How many lines the fetcher writes at once. */
const ARRIVALS = { 'In bursts': 300, 'One by one': 1 };

export async function redis(lab: Lab): Promise<Findings> {
  const lines = (await lab.archive()).lines.slice(0, TWEETS / 2);
  const lineBytes = lines.reduce((sum, line) => sum + line.length, 0) / lines.length;
  const rows: string[][] = [];
  for (const [name, together] of Object.entries(ARRIVALS)) {
    const bytes = await lab.onStand((stand) => bytesPerTweet(stand, lines, together));
    const perDay = `${((bytes * DAY) / SECOND / 1e9).toFixed(2)} GB`;
    rows.push([name, `${whole(bytes)} bytes`, times(bytes / lineBytes), perDay]);
  }
  return {
    title: "Redis's memory for waiting tweets",
    head: ['Lines arrived', 'A tweet', 'To its line', 'A day without Kafka, for each tweet/s'],
    rows,
    notes: [`A line averages ${whole(lineBytes)} bytes.`],
  };
}

function bytesPerTweet({ pipeline }: Stand, lines: Buffer[], together: number): Promise<number> {
  return withRedis(pipeline.config, async (connection) => {
    const before = await readServerInfo(connection);
    for (let at = 0; at < lines.length; at += together) {
      const arrival = { lines: lines.slice(at, at + together), receivedAt: Date.now() };
      await append(connection, { arrivals: [{ ...arrival, origin: 'live' }] });
    }
    return ((await readServerInfo(connection)).usedBytes! - before.usedBytes!) / lines.length;
  });
}
