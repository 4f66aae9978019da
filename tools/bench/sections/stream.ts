import { deepStrictEqual } from 'node:assert';
import { SECOND } from '@amba/common';
import { readLine, toAmbaEvent, type AmbaEvent } from '@amba/tweets';
import { readTopic } from '@amba/testing';
import { floorUs } from '../archive.ts';
import { bentoDirect, bentoThroughRedis, bentoVersion } from '../bento.ts';
import { baseline, ours, type Contender } from '../contenders.ts';
import type { Lab, Stand } from '../lab.ts';
import { inTurn, median, medians, TWEETS, WARM_UP_TWEETS } from '../plan.ts';
import { cpuMs } from '../processes.ts';
import { atLeast, atMost, times, whole, type Findings } from '../report.ts';

const SAMPLE_TWEETS = 500;
/** The baseline is slow enough to be timed on fewer tweets, which keeps the run short. */
const BASELINE_SHARE = 0.2;
const OURS = 'amba-twitter, one parser';
const BASELINE = 'Baseline script';
const PEER = 'Bento through Redis';

/** `cpuUs` is a tweet's processor time in all the contender's parts, and `parserUs` in its parser. */
type Run = Record<'perSecond' | 'cpuUs' | 'parserUs', number>;

export async function stream(lab: Lab): Promise<Findings> {
  const { lines } = await lab.archive();
  const bento = bentoVersion();
  const floors: number[] = [];
  const run = (contender: Contender) => (): Promise<Run> => {
    floors.push(floorUs(lines.slice(WARM_UP_TWEETS, WARM_UP_TWEETS + TWEETS)));
    return lab.onStand((stand) => measure(stand, contender, lines.slice(0, SAMPLE_TWEETS)));
  };
  const runs = await inTurn<string, Run>({
    [OURS]: run(ours),
    [BASELINE]: run(baseline),
    ...(bento && { [PEER]: run(bentoThroughRedis), 'Bento direct': run(bentoDirect) }),
  });

  const [floor, us] = [median(floors), medians(runs[OURS]!)];
  const leadOver = (name: string): number => us.perSecond / medians(runs[name]!).perSecond;
  return {
    title: 'Stream to Kafka',
    head: ['Contender', 'Tweets/s', 'Range', 'Ours to it', 'CPU a tweet', 'To the floor'],
    rows: Object.entries(runs).map(([name, results]) => {
      const { perSecond, cpuUs } = medians(results);
      const rates = results.map((result) => result.perSecond);
      const range = `${whole(Math.min(...rates))} to ${whole(Math.max(...rates))}`;
      const cpu = [`${whole(cpuUs)} µs`, times(cpuUs / floor)];
      return [name, whole(perSecond), range, times(leadOver(name)), ...cpu];
    }),
    notes: [
      `The floor is ${floor.toFixed(1)} µs a tweet. Of our ${whole(us.cpuUs)} µs, the parser takes ${whole(us.parserUs)} and the fetcher the rest.`,
      bento
        ? `Bento is ${bento}.`
        : 'Bento was skipped: it is not on PATH, and BENTO does not name it.',
    ],
    targets: [
      ...(bento ? [atLeast('Stream to Kafka, to Bento through Redis', leadOver(PEER), 2)] : []),
      atLeast('Stream to Kafka, to the baseline', leadOver(BASELINE), 6),
      atMost('CPU a tweet, fetcher and parser, to the floor', us.cpuUs / floor, 4),
    ],
  };
}

async function measure(stand: Stand, contender: Contender, sample: Buffer[]): Promise<Run> {
  const { x, topic } = stand;
  const pids = await contender(stand);
  await checkEvents(stand, sample);
  const share = contender === baseline ? BASELINE_SHARE : 1;
  const [warmUp, tweets] = [share * WARM_UP_TWEETS, share * TWEETS];
  await x.burst(warmUp);
  await topic.reach(sample.length + warmUp);

  const spent = (): [all: number, parser: number] => [
    Object.values(pids).reduce((sum, pid) => sum + cpuMs(pid), 0),
    pids.parser ? cpuMs(pids.parser) : 0,
  ];
  const before = spent();
  const { startedAt } = await x.burst(tweets);
  await topic.reach(sample.length + warmUp + tweets);
  const after = spent();
  return {
    perSecond: (tweets * SECOND) / ((await topic.lastStoredAt()) - startedAt),
    cpuUs: ((after[0] - before[0]) * 1000) / tweets,
    parserUs: ((after[1] - before[1]) * 1000) / tweets,
  };
}

/** Fails unless the contender makes our events, under our keys. Only the time of receipt may differ. */
async function checkEvents({ x, topic }: Stand, sample: Buffer[]): Promise<void> {
  await x.sendLines(sample.map(String));
  await topic.reach(sample.length);
  const stored = await readTopic(topic.brokers, topic.name);
  const events = new Map(stored.map(({ key, value }) => [key, JSON.parse(value) as AmbaEvent]));
  for (const reading of sample.map(readLine)) {
    if (reading.kind !== 'tweet') throw new Error('The sample holds a line that is no tweet');
    const event = events.get(reading.tweet.id);
    deepStrictEqual(event, toAmbaEvent(reading.tweet, Date.parse(event!.timestamp)));
  }
}
