import { unescape } from 'node:querystring';
import type { Config } from './config.ts';

// Anything shorter would also match ordinary words and numbers, and garble the text.
const SHORTEST_SECRET = 6;

const SHORTEST_TOKEN = 16;

/** Whoever knows a webhook's address can post to it. A short value alone may be an ordinary word. */
function secretsOf({ pathname, search, username }: URL): string[] {
  const pairs = search.slice(1).split('&');
  const values = [username, ...pairs.map((pair) => pair.slice(pair.indexOf('=') + 1))];
  const tokens = values.filter(({ length }) => length >= SHORTEST_TOKEN);
  return [pathname, search, ...pairs.filter((pair) => pair.includes('=')), ...tokens];
}

/** Makes a function that hides the configuration's secrets, in case a server echoes one back. */
export function redactor({ x, redis, kafka, alerts }: Config): (text: string) => string {
  const urlsOf = (...addresses: (string | undefined)[]): URL[] =>
    addresses.flatMap((address) => (address ? new URL(address) : []));
  const hooks = urlsOf(...alerts.webhookUrls, alerts.pingUrl);
  const servers = urlsOf(x.apiUrl, x.proxyUrl, redis.url, alerts.smtpUrl);
  const passwords = [...servers, ...hooks].map(({ password }) => password);
  const secrets = [
    x.token,
    kafka.sasl?.password,
    redis.sentinelPassword,
    ...passwords,
    ...hooks.flatMap(secretsOf),
  ]
    .flatMap((secret) => (secret ? [secret, unescape(secret)] : []))
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    // One address can be the start of another.
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((safe, secret) => safe.replaceAll(secret, '[hidden]'), text);
}
