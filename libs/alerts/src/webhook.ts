import { unescape } from 'node:querystring';
import { VERSION } from '@amba/common';
import type { Alert } from '@amba/health';
import { postFor } from './bodies.ts';
import { CHANNEL_DEADLINE_MS } from './settings.ts';

const MOST_REDIRECTS = 5;

export async function sendToWebhook(address: string, alert: Alert): Promise<void> {
  const post = postFor(new URL(address), alert);
  const headers = { 'content-type': 'application/json; charset=utf-8', ...post.headers };
  // fetch would follow a 301, 302 or 303 with a GET, which carries no alert and may well succeed.
  const init = {
    method: 'POST',
    headers,
    body: JSON.stringify(post.body),
    redirect: 'manual',
  } as const;
  const signal = AbortSignal.timeout(CHANNEL_DEADLINE_MS);
  let { url } = post;
  for (let redirects = 0; ; redirects++) {
    const response = await request(url, { ...init, signal });
    if (response.ok && post.accepted && !post.accepted(await response.text())) {
      throw new Error(
        `${url.host} answered with HTTP ${response.status}, but did not post the alert`,
      );
    }
    if (!response.bodyUsed) await response.body?.cancel();
    if (response.ok) return;
    const location = response.headers.get('location');
    const failure = `${url.host} answered with HTTP ${response.status}`;
    if (!location || !URL.canParse(location, url.href)) throw new Error(failure);

    const next = new URL(location, url);
    const keepsPost = response.status === 307 || response.status === 308;
    const asSafe = next.protocol === 'https:' || next.protocol === url.protocol;
    if (!keepsPost || !asSafe || redirects === MOST_REDIRECTS) {
      throw new Error(`${failure}, a redirect to ${next.origin}: give the final address instead`);
    }
    // Another host does not get the login.
    if (next.origin === url.origin)
      Object.assign(next, { username: url.username, password: url.password });
    url = next;
  }
}

export async function ping(address: string): Promise<void> {
  const url = new URL(address);
  const response = await request(url, { signal: AbortSignal.timeout(CHANNEL_DEADLINE_MS) });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`${url.host} answered with HTTP ${response.status}`);
}

function request(
  address: URL,
  init: RequestInit & { headers?: Record<string, string> },
): Promise<Response> {
  const url = new URL(address);
  const headers = new Headers({ 'user-agent': `amba-twitter/${VERSION}`, ...init.headers });
  // fetch refuses a URL with credentials in it, and would quote them in its error.
  if (url.username || url.password) {
    const login = unescape(`${url.username}:${url.password}`);
    headers.set('authorization', `Basic ${Buffer.from(login).toString('base64')}`);
    url.username = url.password = '';
  }
  return fetch(url, { ...init, headers });
}
