import type { Readable } from 'node:stream';
import type { Config } from '@amba/config';
import { TweetStream } from 'twitter-api-v2';
import { refusal } from './failures.ts';
import { fieldQuery } from './fields.ts';
import { exchange, HEADERS } from './transport.ts';

export interface OpenStream {
  /** The bytes that X sends, decompressed and otherwise untouched. */
  body: Readable;
  hangUp: () => void;
}

/** The library's connection without its parser and timers, which lose bytes and hammer X. */
class ByteStream extends TweetStream {
  protected override initEventsFromRequest(): void {
    // Until the caller listens, a cut connection must not become an uncaught error.
    this.res?.on('error', () => undefined);
  }

  async open(): Promise<Readable> {
    await this.connect();
    const status = this.originalResponse?.statusCode ?? 0;
    if (status !== 200 || !this.res) throw refusal(status, '');
    return this.res;
  }
}

export async function openStream(
  config: Config,
  backfillMinutes: number,
  signal: AbortSignal,
): Promise<OpenStream> {
  const query = {
    ...fieldQuery(config.fields),
    ...(backfillMinutes > 0 && { backfill_minutes: backfillMinutes }),
  };
  const limits = { deadlineMs: config.x.silenceLimit, signal };
  const { answer, hangUp } = await exchange(config, limits, (client) => {
    const options = { autoConnect: false, headers: { ...HEADERS } } as const;
    const unopened = client.getStream('tweets/search/stream', query, options);
    return new ByteStream(unopened['requestData']).open();
  });
  return { body: answer, hangUp };
}
