import { describeError, isoSeconds, SECOND, sleep } from '@amba/common';
import { outputNamed, type Config, type OutputConfig } from '@amba/config';
import {
  authorOf,
  createdAt,
  fullText,
  readLine,
  toAmbaEvent,
  toLine,
  type AmbaEvent,
  type Tweet,
} from '@amba/tweets';
import { kindOf, outputContext } from '@amba/outputs';
import { matchesTags, tagsOf } from '@amba/formats';
import { Connection, RedisError, watchEntries } from '@amba/redis';
import { targetConfig, type TargetFlags } from '../running.ts';
import { plain, print, stopSignal } from '../terminal.ts';

interface TailFlags extends TargetFlags {
  json?: boolean;
  output?: string;
  fromBeginning?: boolean;
}

const BLOCK_MS = 500;

export async function tail(flags: TailFlags): Promise<void> {
  const signal = stopSignal();
  const config = targetConfig(flags);
  const { destination, transformer, tags } = chooseOutput(config, flags.output);
  const kind = kindOf(destination);
  if (!kind.follow) return followRedis(config, tags, flags, signal);
  await kind.follow(destination, outputContext(config), {
    fromBeginning: flags.fromBeginning ?? false,
    signal,
    onWait: (cause) => console.error(`${describeError(cause)}\nWaiting for it.`),
    onRecord(record) {
      if (flags.json) return print(record);
      const tweet = transformer.format === 'amba-event' ? tweetIn(record) : undefined;
      return print(tweet ? summary(tweet) : plain(record.toString()));
    },
  });
}

function chooseOutput(config: Config, name: string | undefined): OutputConfig {
  if (name !== undefined) return outputNamed(config, name);
  const outputs = Object.values(config.outputs);
  return outputs.find(({ destination }) => 'follow' in kindOf(destination)) ?? outputs[0]!;
}

/** A file may be on another host or compressed, so its tweets are shown as they pass through Redis. */
async function followRedis(
  config: Config,
  tags: string[] | undefined,
  { json }: TailFlags,
  signal: AbortSignal,
): Promise<void> {
  const redis = new Connection(config, BLOCK_MS);
  while (!signal.aborted) {
    try {
      for await (const entries of watchEntries(redis, BLOCK_MS)) {
        if (signal.aborted) break;
        for (const { lines, receivedAt } of entries) {
          for (const reading of lines.map((line) => readLine(line))) {
            if (reading.kind !== 'tweet' || !matchesTags(reading.tweet, tags)) continue;
            const { tweet } = reading;
            await print(json ? JSON.stringify(toAmbaEvent(tweet, receivedAt)) : summary(tweet));
          }
        }
      }
    } catch (error) {
      if (!(error instanceof RedisError)) throw error;
      console.error(error.message);
      await sleep(5 * SECOND, signal);
    }
  }
  redis.close();
}

/** Other producers may share the topic, so a record need not be one of our events. */
function tweetIn(record: Buffer): Tweet | undefined {
  try {
    const reading = readLine(toLine((JSON.parse(record.toString()) as AmbaEvent).subj.data));
    return reading.kind === 'tweet' ? reading.tweet : undefined;
  } catch {
    return undefined;
  }
}

function summary(tweet: Tweet): string {
  const author = authorOf(tweet)?.username ?? tweet.author_id ?? 'unknown';
  const tags = tagsOf(tweet).join(', ');
  const label = tags && ` [${tags}]`;
  const characters = [...plain(fullText(tweet))];
  const text = characters.slice(0, 140).join('') + (characters.length > 140 ? '…' : '');
  return plain(`${isoSeconds(createdAt(tweet))} ${tweet.id} @${author}${label} ${text}`);
}
