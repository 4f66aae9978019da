import { unescape } from 'node:querystring';
import type { Config } from './config.ts';

// Anything shorter would also match ordinary words and numbers, and garble the text.
const SHORTEST_SECRET = 6;

/** Makes a function that hides the configuration's secrets, in case a server echoes one back. */
export function redactor({ x, redis, kafka, alerts }: Config): (text: string) => string {
  const passwords = [x.apiUrl, x.proxyUrl, redis.url, alerts.smtpUrl].map(
    (url) => url && new URL(url).password,
  );
  const paths = [alerts.webhookUrl, alerts.pingUrl].map((url) => url && new URL(url).pathname);
  const secrets = [x.token, kafka.sasl?.password, redis.sentinelPassword, ...passwords, ...paths]
    .flatMap((secret) => (secret ? [secret, unescape(secret)] : []))
    .filter((secret) => secret.length >= SHORTEST_SECRET);
  return (text) => secrets.reduce((safe, secret) => safe.replaceAll(secret, '[hidden]'), text);
}
