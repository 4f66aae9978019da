import { SECOND, sleep } from '@amba/common';
import { readTopic } from '@amba/testing';
import { baseline, ours, type Contender } from '../contenders.ts';
import type { Lab, Stand } from '../lab.ts';
import { inTurn, median, medians, percentile } from '../plan.ts';
import { atMost, type Findings } from '../report.ts';

const TWEETS_PER_SECOND = 250;
const WARM_UP_RATE = 1000;
const WARM_UP_MS = 2 * SECOND;
const MEASURE_MS = 5 * SECOND;
/** The broker rounds its stamps down to whole milliseconds. */
const ROUNDING_MS = 0.5;

export async function latency(lab: Lab): Promise<Findings> {
  const runs = await inTurn({
    ours: () => lab.onStand((stand) => measure(stand, ours)),
    baseline: () => lab.onStand((stand) => measure(stand, baseline)),
  });
  const [us, them] = [medians(runs.ours), medians(runs.baseline)];
  const cells = ({ p50, p99 }: typeof us): string[] =>
    [p50, p99].map((delayMs) => `${delayMs.toFixed(1)} ms`);
  return {
    title: `From socket to Kafka at ${TWEETS_PER_SECOND} tweets/s`,
    head: ['Contender', 'Median', 'p99'],
    rows: [
      ['amba-twitter', ...cells(us)],
      ['Baseline script', ...cells(them)],
    ],
    targets: [atMost('p99 from socket to Kafka, to the baseline', us.p99 / them.p99, 2)],
  };
}

async function measure(stand: Stand, contender: Contender): Promise<Record<'p50' | 'p99', number>> {
  const { x, topic } = stand;
  await contender(stand);
  await flow(stand, WARM_UP_RATE, WARM_UP_MS);
  const from = Date.now();
  await flow(stand, TWEETS_PER_SECOND, MEASURE_MS);

  const { tweets } = await x.ledger();
  const stored = await readTopic(topic.brokers, topic.name);
  const storedAt = new Map(stored.map(({ key, at }) => [key, at + ROUNDING_MS]));
  const delays = tweets
    .filter(({ postedAt }) => postedAt >= from)
    .map(({ id, sentAt }) => storedAt.get(id)! - sentAt!);
  return { p50: median(delays), p99: percentile(delays, 0.99) };
}

async function flow({ x, topic }: Stand, perSecond: number, durationMs: number): Promise<void> {
  await x.setRate(perSecond);
  await sleep(durationMs);
  await x.setRate(0);
  await topic.reach((await x.stats()).posted);
}
