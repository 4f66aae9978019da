import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import type { Readable } from 'node:stream';
import { describeError, duration, SECOND, VERSION } from '@amba/common';
import { HttpsProxyAgent } from 'https-proxy-agent';
import {
  ApiPartialResponseError,
  ApiRequestError,
  ApiResponseError,
  TweetStream,
  TwitterApi,
  type ITwitterApiClientPlugin,
  type TwitterApiv2,
} from 'twitter-api-v2';
import { learnTimeAtX } from './clock.ts';
import { refusal, XError } from './failures.ts';
import { fieldQuery } from './fields.ts';
import type { XSettings } from './settings.ts';

export const HEADERS = { 'user-agent': `amba-twitter/${VERSION}` };

export interface Exchange<T> {
  answer: T;
  /** Closes the socket, if the answer has left it open. */
  hangUp: () => void;
}

/**
 * Makes one request on a socket of its own. The library has no deadline and cannot abort, so both
 * are done by destroying that socket. Every failure comes out as an XError.
 */
export async function exchange<T>(
  settings: XSettings,
  limits: { deadlineMs: number; signal?: AbortSignal },
  request: (client: TwitterApiv2) => Promise<T>,
): Promise<Exchange<T>> {
  const { apiUrl, proxyUrl, gzip, token } = settings;
  const tunnel = new AbortController();
  const { protocol } = new URL(apiUrl);
  const httpAgent = proxyUrl
    ? Object.assign(new HttpsProxyAgent(proxyUrl, { signal: tunnel.signal }), { protocol })
    : new (protocol === 'https:' ? HttpsAgent : HttpAgent)();
  const hangUp = (): void => {
    httpAgent.destroy();
    tunnel.abort();
  };
  const options = { httpAgent, compression: gzip ? 'gzip' : 'identity' } as const;
  const askedAt = performance.now();
  const plugins: ITwitterApiClientPlugin[] = [
    { onAfterRequest: ({ response }) => learnTimeAtX(response.headers.date, askedAt) },
  ];
  const client = new TwitterApi(token, { ...options, plugins }).v2;

  let late = false;
  const deadline = setTimeout(() => {
    late = true;
    hangUp();
  }, limits.deadlineMs);
  limits.signal?.addEventListener('abort', hangUp);
  try {
    limits.signal?.throwIfAborted();
    const prefix = apiUrl.replace(/(\/2)?\/*$/, '/2/');
    return { answer: await request(client.cloneWithPrefix(prefix)), hangUp };
  } catch (error) {
    hangUp();
    const failure = late
      ? new XError('network', `no answer within ${duration(limits.deadlineMs)}`)
      : toFailure(error);
    failure.message = settings.redact(failure.message);
    throw failure;
  } finally {
    clearTimeout(deadline);
    limits.signal?.removeEventListener('abort', hangUp);
  }
}

function toFailure(error: unknown): XError {
  if (error instanceof XError) return error;
  if (error instanceof ApiResponseError) {
    if (error.code === 407) return new XError('network', 'the proxy wants a user and password');
    return refusal(error.code, error.data, error.rateLimit && error.rateLimit.reset * SECOND);
  }
  if (error instanceof ApiPartialResponseError) return refusal(error.response.statusCode ?? 0, '');
  const cause = error instanceof ApiRequestError ? error.requestError : error;
  return new XError('network', describeError(cause));
}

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
    const askedAt = performance.now();
    await this.connect();
    learnTimeAtX(this.originalResponse?.headers.date, askedAt);
    const status = this.originalResponse?.statusCode ?? 0;
    if (status !== 200 || !this.res) throw refusal(status, '');
    return this.res;
  }
}

export async function openStream(
  settings: XSettings,
  backfillMinutes: number,
  signal: AbortSignal,
): Promise<OpenStream> {
  const query = {
    ...fieldQuery(settings.fields),
    ...(backfillMinutes > 0 && { backfill_minutes: backfillMinutes }),
  };
  const limits = { deadlineMs: settings.silenceLimit, signal };
  const { answer, hangUp } = await exchange(settings, limits, (client) => {
    const options = { autoConnect: false, headers: { ...HEADERS } } as const;
    const unopened = client.getStream('tweets/search/stream', query, options);
    return new ByteStream(unopened['requestData']).open();
  });
  return { body: answer, hangUp };
}
