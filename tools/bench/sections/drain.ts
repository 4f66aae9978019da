import { SECOND, sleep } from '@amba/common';
import type { OutputStatus } from '@amba/health';
import { append, withRedis } from '@amba/redis';
import type { Pipeline } from '../../pipeline.ts';
import type { Archive } from '../archive.ts';
import type { Lab, Stand } from '../lab.ts';
import { inTurn, median, PATIENCE_MS, TWEETS } from '../plan.ts';
import { whole, type Findings } from '../report.ts';

const LINES_PER_WRITE = 300;
const ASK_EVERY_MS = 200;

const FILE_OUTPUTS = {
  'File of events': { file: 'events.jsonl' },
  'File of events, gzip': { file: 'events.jsonl.gz' },
  'File of `created_at` and `text`': { file: 'text.txt', fields: 'created_at,text' },
};

export async function drain(lab: Lab): Promise<Findings> {
  const archive = await lab.archive();
  const backlog = archive.lines.slice(0, 2 * TWEETS);
  const toKafka = (parsers: number) => (): Promise<number> =>
    lab.onStand(async ({ pipeline, topic }) => {
      const rate = await drainRate(pipeline, backlog, parsers);
      await topic.reach(backlog.length);
      return rate;
    });
  const toFile = (output: object) => (): Promise<number> =>
    lab.onStand(({ pipeline }) => drainRate(pipeline, archive.lines.slice(0, TWEETS), 1), output);

  const runs = await inTurn<string, number>({
    'Kafka, one parser': toKafka(1),
    'Kafka, two parsers': toKafka(2),
    ...Object.fromEntries(Object.entries(FILE_OUTPUTS).map(([name, to]) => [name, toFile(to)])),
    '`import` to Kafka, one parser': () => lab.onStand((stand) => importRate(stand, archive)),
  });
  return {
    title: 'Draining a backlog, and importing',
    head: ['Output', 'Tweets/s'],
    rows: Object.entries(runs).map(([name, rates]) => [name, whole(median(rates))]),
  };
}

/** From the first acknowledgement that we see to the last, so the parsers' start is left out. */
async function drainRate(pipeline: Pipeline, lines: Buffer[], parsers: number): Promise<number> {
  await withRedis(pipeline.config, async (redis) => {
    for (let at = 0; at < lines.length; at += LINES_PER_WRITE) {
      const some = lines.slice(at, at + LINES_PER_WRITE);
      await append(redis, { arrivals: [{ lines: some, origin: 'live', receivedAt: Date.now() }] });
    }
  });
  for (let started = 0; started < parsers; started++) pipeline.start(['run', 'parser']);
  const first = await pipeline.until(({ outputs }) => outputs.find(({ delivered }) => delivered));
  const last = await delivery(pipeline, lines.length);
  const elapsedMs = last.lastDeliveryAt! - first.lastDeliveryAt!;
  return ((last.delivered - first.delivered) * SECOND) / elapsedMs;
}

async function delivery(pipeline: Pipeline, records: number): Promise<OutputStatus> {
  for (let waitedMs = 0; waitedMs < PATIENCE_MS; waitedMs += ASK_EVERY_MS) {
    await sleep(ASK_EVERY_MS);
    const [output] = (await pipeline.status()).outputs;
    if (output?.delivered === records) return output;
  }
  throw new Error(`The parsers did not deliver ${records} records:\n${pipeline.output}`);
}

async function importRate({ pipeline, topic }: Stand, { path, lines }: Archive): Promise<number> {
  await pipeline.run('parser');
  const startedAt = Date.now();
  const { code, stderr } = await pipeline.command('import', path);
  if (code !== 0) throw new Error(`import failed: ${stderr}`);
  await topic.reach(lines.length);
  return (lines.length * SECOND) / ((await topic.lastStoredAt()) - startedAt);
}
