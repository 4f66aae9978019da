import { authorOf, isObject, noticeOf, objectsIn, readMessage } from '@amba/tweets';
import type { JsonObject, Notice, ReceivedTweet, StreamMessage } from '@amba/tweets';
import type { Findings } from './findings.ts';
import type { ArchiveFormat, Origin, Reader } from './formats/format.ts';
import type { Frame } from './framer.ts';

const BATCH_TWEETS = 200;
const TEXT_KEY = /^(tweet|full|raw)?_?(text|content|body)$|^tweets?$/i;

interface Found extends Origin {
  readonly message: StreamMessage;
  readonly frame: Frame;
}

/** Hands each record of one file to the format that recognises it. */
export class RecordReader implements Reader {
  sawRecord = false;
  private readonly found: Found[] = [];
  private frame: Frame = { lineNumber: 0, value: undefined };
  /** The outermost format of the record at hand, which is the one that the user knows. */
  private format: ArchiveFormat | undefined;
  private withTweetsWaiting: ArchiveFormat | undefined;

  constructor(
    readonly file: Reader['file'],
    private readonly formats: ArchiveFormat[],
    private readonly findings: Findings,
    private readonly tableFormat?: ArchiveFormat,
  ) {}

  *read(frames: Frame[]): Iterable<ReceivedTweet[]> {
    this.sawRecord ||= frames.length > 0;
    for (const frame of frames) {
      [this.frame, this.format] = [frame, this.tableFormat];
      if ('problem' in frame) this.problem(frame.problem);
      else if (this.tableFormat) this.tableFormat.read(frame.value as JsonObject, this);
      else this.record(frame.value);
      if (this.found.length >= BATCH_TWEETS) yield* this.batches();
    }
    yield* this.batches();
  }

  *end(): Iterable<ReceivedTweet[]> {
    this.withTweetsWaiting?.flush?.(this);
    yield* this.batches();
  }

  record(record: unknown): void {
    if (!isObject(record)) return this.problem('not a JSON object');
    const format = this.formats.find((each) => each.recognises?.(record, this));
    if (!format) return this.other(record);
    if (format !== this.withTweetsWaiting) this.withTweetsWaiting?.flush?.(this);
    this.withTweetsWaiting = format;
    if (!format.isWrapper) this.format ??= format;
    format.read(record, this);
  }

  tweet(message: StreamMessage, origin?: Origin): void {
    const format = origin?.format ?? this.format?.name;
    this.found.push({ message, frame: this.frame, format, receivedAt: origin?.receivedAt });
  }

  notice(notice: Notice): void {
    this.findings.notice(notice);
  }

  problem(reason: string): void {
    this.findings.problem(reason, this.frame.lineNumber);
  }

  unknown(record: JsonObject): void {
    const keys = Object.keys(record).slice(0, 8).join(', ').slice(0, 120);
    this.findings.unknown(
      `a record of unknown shape, with ${keys || 'no fields'}`,
      this.frame.lineNumber,
    );
  }

  private other(record: JsonObject): void {
    const notice = noticeOf(record);
    // These are tweets, so passing over them in silence would hide a loss.
    if (notice === 'activity-streams') this.problem('Gnip Activity Streams is not supported');
    else if (notice === 'unknown' || mayBeTweet(record)) this.unknown(record);
    else this.notice(notice);
  }

  /** One record may hold many tweets, and those take more memory than their messages. */
  private *batches(): Iterable<ReceivedTweet[]> {
    const found = this.found.splice(0);
    for (let at = 0; at < found.length; at += BATCH_TWEETS) {
      const now = Date.now();
      const batch = found
        .slice(at, at + BATCH_TWEETS)
        .map((each) => this.received(each, now))
        .filter((each) => each !== undefined);
      if (batch.length > 0) yield batch;
    }
  }

  private received(
    { message, frame, format, receivedAt }: Found,
    now: number,
  ): ReceivedTweet | undefined {
    const own = 'value' in frame && frame.value === message ? frame : undefined;
    const reading = readMessage(message, own?.exact);
    if (reading.kind === 'broken') {
      this.findings.problem(reading.reason, frame.lineNumber);
      return undefined;
    }
    this.findings.tweet(format ?? 'unknown', !!authorOf(reading.tweet)?.username);
    for (const field of reading.dropped ?? []) this.findings.dropped(field);
    const line = own?.exact ?? (own?.bytes?.includes('\n') ? undefined : own?.bytes);
    return { tweet: reading.tweet, line, message, receivedAt: receivedAt ?? now };
  }
}

/** Users, lists and errors have no text. Direct messages have, and say what they are. */
function mayBeTweet(record: JsonObject): boolean {
  const [inner] = objectsIn(Array.isArray(record.data) ? record.data : [record.data]);
  const keys = Object.keys({ ...record, ...inner });
  return keys.some((key) => TEXT_KEY.test(key)) && !keys.includes('event_type');
}
