import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { describeError, duration, SECOND, VERSION } from '@amba/common';
import { redactor, requireToken, type Config } from '@amba/config';
import { HttpsProxyAgent } from 'https-proxy-agent';
import {
  ApiPartialResponseError,
  ApiRequestError,
  ApiResponseError,
  TwitterApi,
  type TwitterApiv2,
} from 'twitter-api-v2';
import { refusal, XError } from './failures.ts';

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
  config: Config,
  limits: { deadlineMs: number; signal?: AbortSignal },
  request: (client: TwitterApiv2) => Promise<T>,
): Promise<Exchange<T>> {
  const { apiUrl, proxyUrl, gzip } = config.x;
  const tunnel = new AbortController();
  const { protocol } = new URL(apiUrl);
  const httpAgent = proxyUrl
    ? Object.assign(new HttpsProxyAgent(proxyUrl, { signal: tunnel.signal }), { protocol })
    : new (protocol === 'https:' ? HttpsAgent : HttpAgent)();
  const hangUp = (): void => {
    httpAgent.destroy();
    tunnel.abort();
  };
  const settings = { httpAgent, compression: gzip ? 'gzip' : 'identity' } as const;
  const client = new TwitterApi(requireToken(config), settings).v2;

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
    failure.message = redactor(config)(failure.message);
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
