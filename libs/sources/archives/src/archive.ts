import { describeError } from '@amba/common';
import { readMessage, splitRecord, type Notice, type ReceivedTweet } from '@amba/tweets';
import { plainBytes } from './bytes.ts';
import { RecordFramer, type Frame } from './framer.ts';

/** Is told what one input holds besides tweets. */
export interface Findings {
  progress(bytes: number): void;
  notice(notice: Notice): void;
  /** Without a line number, the problem is with the archive as a whole. */
  problem(reason: string, lineNumber?: number): void;
  noTweets(): void;
}

/** One archive's tweets, in batches as its bytes arrive. All else goes to `findings`. */
export async function* readArchive(
  source: AsyncIterable<Buffer>,
  findings: Findings,
  signal?: AbortSignal,
): AsyncIterable<ReceivedTweet[]> {
  const framer = new RecordFramer();
  let sawTweet = false;
  function* batchOf(frames: Frame[]): Iterable<ReceivedTweet[]> {
    const now = Date.now();
    const batch = frames.flatMap((frame) => tweetsOf(frame, now, findings));
    sawTweet ||= batch.length > 0;
    if (batch.length > 0) yield batch;
  }

  try {
    for await (const chunk of plainBytes(source)) yield* batchOf(framer.push(chunk));
  } catch (error) {
    if (signal?.aborted) return;
    findings.problem(describeError(error));
  }
  yield* batchOf(framer.end());
  if (framer.sawContent && !sawTweet) findings.noTweets();
}

function tweetsOf(frame: Frame, receivedAt: number, findings: Findings): ReceivedTweet[] {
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
  return split.messages.flatMap((message) => {
    const reading = readMessage(message, isStreamLine ? frame.exact : undefined);
    if (reading.kind === 'broken') return reject(reading.reason);
    return { tweet: reading.tweet, line: isStreamLine ? frame.bytes : undefined, receivedAt };
  });
}
