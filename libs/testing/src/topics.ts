import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { LineFramer } from '@amba/common';

export interface TopicMessage {
  readonly partition: number;
  readonly offset: number;
  /** Kafka's timestamp of the message. */
  readonly at: number;
  readonly key: string | null;
  readonly value: string;
  readonly headers: Readonly<Record<string, string>>;
}

/** One line of `kcat -J`. Its headers are names and values in turn. */
interface Envelope {
  readonly partition: number;
  readonly offset: number;
  readonly ts: number;
  readonly key: string | null;
  readonly payload: string;
  readonly headers?: readonly string[];
}

/**
 * What a topic holds now, in flat memory: all of it, or one partition from an offset. It is read by
 * kcat, which shares no code with our producer and checks every batch's checksum. A topic that does
 * not exist holds nothing.
 */
export async function* streamTopic(
  brokers: string,
  topic: string,
  from?: Pick<TopicMessage, 'partition' | 'offset'>,
): AsyncGenerator<TopicMessage> {
  const settings = ['check.crcs=true', 'fetch.wait.max.ms=10', 'queued.max.messages.kbytes=262144'];
  const start = from ? ['-p', `${from.partition}`, '-o', `${from.offset}`] : ['-o', 'beginning'];
  const args = ['-C', '-b', brokers, '-t', topic, ...start, '-e', '-q', '-J'];
  const kcat = spawn('kcat', [...args, ...settings.flatMap((setting) => ['-X', setting])]);
  await once(kcat, 'spawn');
  const ended = Promise.all([text(kcat.stderr), once(kcat, 'close')]);
  try {
    const framer = new LineFramer(Infinity);
    for await (const chunk of kcat.stdout as AsyncIterable<Buffer>) {
      for (const line of framer.push(chunk)) yield toMessage(JSON.parse(String(line)) as Envelope);
    }
    const [complaint] = await ended;
    if (kcat.exitCode !== 0 && !complaint.includes('Unknown topic')) {
      throw new Error(`kcat could not read ${topic}: ${complaint}`);
    }
  } finally {
    kcat.kill('SIGKILL');
  }
}

/** All of `streamTopic` at once. */
export async function readTopic(brokers: string, topic: string): Promise<TopicMessage[]> {
  const messages: TopicMessage[] = [];
  for await (const message of streamTopic(brokers, topic)) messages.push(message);
  return messages;
}

function toMessage({ partition, offset, ts, key, payload, headers = [] }: Envelope): TopicMessage {
  const named: Record<string, string> = {};
  for (let index = 0; index < headers.length; index += 2)
    named[headers[index]!] = headers[index + 1]!;
  return { partition, offset, at: ts, key, value: payload, headers: named };
}
