import { describeError, duration, LineFramer } from '@amba/common';
import type { Log, Read, Source } from '@amba/ports';
import { timeAtX } from './clock.ts';
import { backfillFor, ConnectionCoverage } from './coverage.ts';
import { announcedFailure, XError } from './failures.ts';
import type { XSettings } from './settings.ts';
import { openStream, type OpenStream } from './transport.ts';

/** Far above any tweet. A longer line is passed on in parts, which become dead letters. */
const MAX_LINE_BYTES = 8 * 1024 * 1024;
/** The socket waits while this many chunks do. */
const MOST_WAITING_CHUNKS = 256;
const TWEET_START = Buffer.from('{"data"');

/** X's filtered stream. Each `read` is one connection. */
export class XStream implements Source {
  private mayBackfill: boolean;

  constructor(
    private readonly settings: XSettings,
    private readonly log: Log,
  ) {
    this.mayBackfill = settings.backfill;
  }

  async *read(signal: AbortSignal, coveredUntil?: number): AsyncIterable<Read> {
    const backfill = backfillFor(this.mayBackfill ? coveredUntil : undefined, timeAtX());
    const stream = await openStream(this.settings, backfill.minutes, signal).catch(
      (error: XError) => {
        if (signal.aborted) return;
        if (backfill.minutes === 0 || !['invalid-request', 'forbidden'].includes(error.kind))
          throw error;
        this.log.warn({ cause: error.message }, 'X refuses backfill; gaps are left to search');
        this.mayBackfill = false;
      },
    );
    if (!stream) return;
    const coverage = new ConnectionCoverage(this.settings, backfill, coveredUntil);
    for await (const read of listen(stream, this.settings.silenceLimit, signal)) {
      yield { ...read, coverage: coverage.read() };
      if (coverage.suspended) stream.body.destroy(new XError('suspended'));
    }
  }
}

/** Cuts a connection into lines until it ends. It then throws what ended it, unless `signal` did. */
export async function* listen(
  { body, hangUp }: OpenStream,
  silenceLimitMs: number,
  signal: AbortSignal,
): AsyncIterable<Read> {
  const framer = new LineFramer(MAX_LINE_BYTES);
  const chunks: Buffer[] = [];
  let ending: { failure?: XError } | undefined;
  let wake = (): void => undefined;

  function end(failure?: XError): void {
    ending ??= { failure };
    wake();
  }
  function toRead(framed: Buffer[]): Read {
    const lines = framed.filter((line) => line.length > 0);
    const notices = lines.filter((line) => !isTweet(line));
    const failure = notices.map((line) => announcedFailure(parse(line))).find(Boolean);
    if (failure) end(failure);
    return { lines, tweets: lines.length - notices.length };
  }
  const takeChunks = (): Read => toRead(chunks.splice(0).flatMap((chunk) => framer.push(chunk)));
  const onAbort = (): void => end();
  const silence = setTimeout(() => {
    if (body.isPaused()) silence.refresh();
    else end(new XError('silence', `for ${duration(silenceLimitMs)}`));
  }, silenceLimitMs);

  body.on('data', (chunk: Buffer) => {
    silence.refresh();
    if (chunks.push(chunk) >= MOST_WAITING_CHUNKS) body.pause();
    wake();
  });
  body.on('error', (error) =>
    end(error instanceof XError ? error : new XError('closed', describeError(error))),
  );
  body.on('close', () => end(new XError('closed')));
  signal.addEventListener('abort', onAbort);
  if (signal.aborted) end();
  else if (body.destroyed) end(new XError('closed'));
  try {
    yield { lines: [], tweets: 0 };
    for (let last = false; !last;) {
      if (chunks.length === 0 && !ending) await new Promise<void>((resolve) => (wake = resolve));
      last = ending !== undefined;
      // One network read arrives as many chunks, all within this turn of the event loop.
      await new Promise(setImmediate);
      if (last) body.removeAllListeners('data').pause();
      for (let chunk; last && (chunk = body.read() as Buffer | null);) chunks.push(chunk);
      if (chunks.length > 0) yield takeChunks();
      if (!ending) body.resume();
    }
  } finally {
    clearTimeout(silence);
    signal.removeEventListener('abort', onAbort);
    hangUp();
  }
  const rest = framer.flush();
  if (parse(rest) !== undefined) yield toRead([rest]);
  else if (rest.length > 0) yield { lines: [], tweets: 0, cutLine: true };
  if (ending?.failure) throw ending.failure;
}

/** X starts a tweet with its `data`, so the rare other lines are the only ones parsed here. */
function isTweet(line: Buffer): boolean {
  if (TWEET_START.every((byte, at) => line[at] === byte)) return true;
  const message = parse(line);
  return message instanceof Object && 'data' in message;
}

function parse(line: Buffer): unknown {
  try {
    return JSON.parse(line.toString());
  } catch {
    return undefined;
  }
}
