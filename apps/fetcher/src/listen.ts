import { describeError, duration, LineFramer } from '@amba/common';
import { announcedFailure, XError, type OpenStream } from '@amba/x';

/** Far above any tweet. A longer line is passed on in parts, which become dead letters. */
const MAX_LINE_BYTES = 8 * 1024 * 1024;
const TWEET_START = Buffer.from('{"data"');

export interface Listener {
  /** Called for every chunk, with the lines that it completed, less keep-alives. */
  onRead(lines: Buffer[], tweets: number): void;
  onCutLine(): void;
}

/** Reads one connection to its end, and resolves with what ended it: nothing, if it was `signal`. */
export function listen(
  { body, hangUp }: OpenStream,
  silenceLimitMs: number,
  listener: Listener,
  signal: AbortSignal,
): Promise<XError | undefined> {
  return new Promise((resolve) => {
    const framer = new LineFramer(MAX_LINE_BYTES);
    let ended = false;

    const pass = (framed: Buffer[]): void => {
      const lines = framed.filter((line) => line.length > 0);
      const notices = lines.filter((line) => !isTweet(line));
      listener.onRead(lines, lines.length - notices.length);
      const failure = notices.map((line) => announcedFailure(parse(line))).find(Boolean);
      if (failure) end(failure);
    };
    const onData = (chunk: Buffer): void => {
      silence.refresh();
      pass(framer.push(chunk));
    };
    const onAbort = (): void => end(undefined);
    const silence = setTimeout(() => {
      if (body.isPaused()) silence.refresh();
      else end(new XError('silence', `for ${duration(silenceLimitMs)}`));
    }, silenceLimitMs);

    function end(failure: XError | undefined): void {
      if (ended) return;
      ended = true;
      clearTimeout(silence);
      signal.removeEventListener('abort', onAbort);
      // The rest of the network read that brought us here is still to be handed over.
      setImmediate(() => {
        body.off('data', onData).pause();
        for (let chunk; (chunk = body.read() as Buffer | null);) pass(framer.push(chunk));
        hangUp();
        const rest = framer.flush();
        if (parse(rest) !== undefined) pass([rest]);
        else if (rest.length > 0) listener.onCutLine();
        resolve(failure);
      });
    }

    body.on('data', onData);
    body.on('error', (error) => end(new XError('closed', describeError(error))));
    body.on('close', () => end(new XError('closed')));
    signal.addEventListener('abort', onAbort);
    if (signal.aborted) onAbort();
    else if (body.destroyed) end(new XError('closed'));
  });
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
