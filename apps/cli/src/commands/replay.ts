import {
  findTweet,
  readStoredRules,
  ReplayFile,
  selectTweets,
  type Collection,
} from '@amba/collection';
import { describeError, SECOND, tweets, UserError } from '@amba/common';
import { outputNamed, type Config, type OutputConfig } from '@amba/config';
import type { Format } from '@amba/formats';
import { judgeWorkers, statusOf } from '@amba/health';
import { kindOf, outputContext } from '@amba/outputs';
import { observe, RedisError, withRedis } from '@amba/redis';
import { packRules, rulesMeantBy } from '@amba/rules';
import { parsePeriod, type Period, type PeriodFlags } from '@amba/units';
import { collectionConfig, usingCollection, type CollectionFlags } from '../collection.ts';
import { deliver, type Cursor } from '../replay/deliver.ts';
import { awaitCollection, setAsideBetweenWrites, type Look } from '../replay/starting-point.ts';
import { plain, stopSignal } from '../terminal.ts';
import { describeOutcomes, usingFormat } from '../write-tweets.ts';

interface ReplayFlags extends CollectionFlags, PeriodFlags {
  replace?: boolean;
  startOver?: boolean;
}

interface Progress extends Period {
  /** As it was typed, so that `--since 7d` goes on with the same period on another day. */
  command: string;
  destination: string;
  startedAt: number;
  /** Later tweets are left to the parsers. Unknown until the files are set aside. */
  queuedBy?: number;
  cursor: Cursor;
}

interface Job {
  name: string;
  flags: ReplayFlags;
  config: Config;
  settings: OutputConfig;
  format: Format;
}

const GO_ON = 'Run the same command again to go on from here.';
const TELL_EVERY_MS = 10 * SECOND;

/** Writes to the output from this process, so the parsers and Redis carry only live tweets. */
export async function replay(name: string, flags: ReplayFlags): Promise<number> {
  const config = collectionConfig(flags);
  const settings = outputNamed(config, name, 'replay');
  const { destination } = settings;
  if (flags.replace && !kindOf(destination).setAside) {
    throw new UserError(`--replace: ${name} has no files to set aside. Give it a new topic.`);
  }
  if (destination.kind === 'kafka' && config.kafka.brokers.length === 0) {
    throw new UserError(`${name} writes to Kafka. Start "up" first, or set KAFKA_BROKERS.`);
  }
  return usingCollection(config, async (collection) => {
    const file = await ReplayFile.open<Progress>(collection.path, name);
    return usingFormat(settings.transformer, (format) =>
      run({ name, flags, config, settings, format }, collection, file),
    ).finally(() => file.close());
  });
}

async function run(job: Job, collection: Collection, file: ReplayFile<Progress>): Promise<number> {
  const { format } = job;
  const { tags, destination } = job.settings;
  const context = { ...outputContext(job.config), header: format.header };
  const output = await kindOf(destination).open(destination, context);
  try {
    const progress = progressOf(job, (await output.maintain()).name, file.read());
    if (progress.queuedBy === undefined) file.save(progress);
    progress.queuedBy = await startingPoint(job, progress);
    file.save(progress);

    const selection = { ...progress, tags, ruleIds: rulesUnderOtherTags(job, collection) };
    let toldAt = performance.now();
    const finished = await deliver(progress.cursor, {
      output,
      format,
      pagesAfter: (position) => selectTweets(collection, selection, position),
      find: (id) => findTweet(collection, id),
      save(cursor) {
        file.save({ ...progress, cursor });
        if (performance.now() - toldAt < TELL_EVERY_MS) return;
        toldAt = performance.now();
        console.error(`${tweets(cursor.outcomes.written)} so far`);
      },
      warn: (message) => console.error(plain(message)),
      signal: stopSignal(),
    });
    const { outcomes } = progress.cursor;
    if (!finished) throw new UserError(`Stopped with ${describeOutcomes(outcomes)}.\n${GO_ON}`);
    file.clear();
    console.error(`${job.name}: ${describeOutcomes(outcomes)}`);
    return Math.min(outcomes.failed, 1);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError([describeError(error), ...(file.read() ? [GO_ON] : [])].join('\n'));
  } finally {
    await output.close();
  }
}

/** A tweet keeps the tag with which it arrived, though its rule may have been renamed since. */
function rulesUnderOtherTags({ config, settings }: Job, collection: Collection): string[] {
  const { tags = [] } = settings;
  return rulesMeantBy(tags, packRules(config.rules, config.x), readStoredRules(collection))
    .filter(({ tag = '' }) => !tags.includes(tag))
    .map(({ id }) => id);
}

/** That of the unfinished replay, if this is the same command, and otherwise a new one. */
function progressOf({ name, flags }: Job, destination: string, unfinished?: Progress): Progress {
  const { since, until, replace } = flags;
  const typed = [
    since && `--since '${since}'`,
    until && `--until '${until}'`,
    replace && '--replace',
  ];
  const command = ['replay', name, ...typed.filter(Boolean)].join(' ');
  if (!unfinished || flags.startOver) {
    const startedAt = Date.now();
    const cursor = { after: -1, open: [], outcomes: { written: 0, skipped: 0, failed: 0 } };
    return { ...parsePeriod(flags, startedAt), command, destination, startedAt, cursor };
  }
  if (unfinished.destination !== destination) {
    throw new UserError(
      `A replay to ${unfinished.destination} is unfinished. Add --start-over to give it up.`,
    );
  }
  if (unfinished.command !== command) {
    throw new UserError(
      `"${unfinished.command}" is unfinished. Run it again, or add --start-over to give it up.`,
    );
  }
  console.error(`Going on after ${tweets(unfinished.cursor.outcomes.written)}`);
  return unfinished;
}

/** Sets the files aside if that is asked for and not yet done, and gives `queuedBy`. */
async function startingPoint(job: Job, progress: Progress): Promise<number> {
  if (progress.queuedBy !== undefined) return progress.queuedBy;
  const { name, flags, config } = job;
  const { destination } = job.settings;
  const files =
    flags.replace && (await kindOf(destination).setAside?.(destination, progress.startedAt));
  const queuedBy = await looking(config, async (look) => {
    const at = files ? await setAsideBetweenWrites(name, files, look) : (await look()).at;
    await awaitCollection(at, look);
    return at;
  });
  if (files) {
    await files.sync();
    console.error(`The earlier files are in ${files.folder}`);
  }
  return queuedBy;
}

/** Without Redis, the pipeline stands still. A Redis that refuses, or fails midway, shows no such thing. */
async function looking(config: Config, use: (look: Look) => Promise<number>): Promise<number> {
  let answered = false;
  try {
    if (config.redis.url) {
      return await withRedis(config, (redis) =>
        use(async () => {
          const observation = await observe(redis);
          answered = true;
          return statusOf(observation, judgeWorkers(observation.snapshot, config.monitor), config);
        }),
      );
    }
  } catch (error) {
    if (!(error instanceof RedisError) || error.kind !== 'unreachable' || answered) throw error;
    console.error(`${error.message}\nThe pipeline is taken to be stopped.`);
  }
  return use(() => Promise.resolve({ at: Date.now(), outputs: [] }));
}
