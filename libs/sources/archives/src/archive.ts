import { describeError } from '@amba/common';
import {
  readMessage,
  splitRecord,
  toLine,
  type Notice,
  type ReadTweet,
  type Tweet,
} from '@amba/tweets';
import { plainBytes } from './bytes.ts';
import { RecordFramer, type Frame } from './framer.ts';

export interface ArchivedTweet extends ReadTweet {
  /** A one-line v2 stream message. Unless the archive held one, it is made when first read. */
  readonly line: Buffer;
  /** When it was read from the archive. */
  readonly receivedAt: number;
}

export interface Findings {
  notice(notice: Notice): void;
  /** Without a line number, the problem is with the archive as a whole. */
  problem(reason: string, lineNumber?: number): void;
  noTweets(): void;
}

/** One archive's tweets, in batches as its bytes arrive. All else goes to `findings`. */
export async function* readArchive(
  source: AsyncIterable<Buffer>,
  findings: Findings,
): AsyncIterable<ArchivedTweet[]> {
  const framer = new RecordFramer();
  let sawTweet = false;
  for await (const frames of framesOf(source, framer, findings)) {
    const now = Date.now();
    const batch = frames.flatMap((frame) => tweetsOf(frame, now, findings));
    if (batch.length === 0) continue;
    sawTweet = true;
    yield batch;
  }
  if (framer.sawContent && !sawTweet) findings.noTweets();
}

async function* framesOf(
  source: AsyncIterable<Buffer>,
  framer: RecordFramer,
  findings: Findings,
): AsyncIterable<Frame[]> {
  try {
    for await (const chunk of plainBytes(source)) yield framer.push(chunk);
  } catch (error) {
    findings.problem(describeError(error));
  }
  yield framer.end();
}

function tweetsOf(frame: Frame, receivedAt: number, findings: Findings): ArchivedTweet[] {
  const reject = (reason: string): [] => {
    findings.problem(reason, frame.lineNumber);
    return [];
  };
  if ('problem' in frame) return reject(frame.problem);

  const split = splitRecord(frame.value);
  if (split.kind === 'broken') return reject(split.reason);
  if (split.kind === 'notice') {
    // These are tweets, so passing over them in silence would hide a loss.
    if (split.notice === 'activity-streams')
      return reject('Gnip Activity Streams is not supported');
    findings.notice(split.notice);
    return [];
  }
  const isStreamLine = split.messages[0] === frame.value && !frame.bytes.includes(0x0a);
  const items: ArchivedTweet[] = [];
  for (const message of split.messages) {
    const reading = readMessage(message, isStreamLine ? frame.exact : undefined);
    if (reading.kind === 'broken') reject(reading.reason);
    else if (isStreamLine)
      items.push({ tweet: reading.tweet, json: reading.json, line: frame.bytes, receivedAt });
    else items.push(new Remade(reading.tweet, receivedAt));
  }
  return items;
}

class Remade implements ArchivedTweet {
  private made: Buffer | undefined;

  constructor(
    readonly tweet: Tweet,
    readonly receivedAt: number,
  ) {}

  get line(): Buffer {
    return (this.made ??= toLine(this.tweet));
  }
}
