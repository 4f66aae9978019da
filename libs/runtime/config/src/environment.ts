import * as z from 'zod';
import { names } from '@amba/units';

const url = (protocol: RegExp, example: string): z.ZodURL =>
  z.url({ protocol, hostname: /./, error: `must be a URL such as ${example}` });
const webUrl = url(/^https?$/, 'https://example.org/path');
const address = (example: string): z.ZodString =>
  z.string().regex(/^[^/@]+:\d{1,5}$/, `must be host:port, such as ${example}`);
const text = z.string().optional();

// A comma can also be part of an address, so it separates only before a space or the next address.
const webUrls = z
  .string()
  .transform((list) =>
    [...new Set(list.split(/[,;]*(?:\s[\s,;]*|$)|[,;]+(?=https?:\/\/)/i))].filter(Boolean),
  )
  .pipe(z.array(webUrl));

// Kafka's own settings write a listener as PLAINTEXT://host:port, and people copy that.
const brokers = names.pipe(
  z.array(
    z
      .string()
      .transform((broker) => broker.replace(/^plaintext:\/\//i, ''))
      .pipe(address('kafka:9092')),
  ),
);

/** Addresses and secrets. Each variable can also be given as NAME_FILE, the path of its value. */
export const environmentSchema = z.object({
  TWITTER_BEARER_TOKEN: z
    .string()
    .transform((token) => token.replace(/^Bearer +/i, ''))
    .pipe(z.string().regex(/^[!-~]+$/, 'must be the token alone, without spaces or accents'))
    .optional(),
  TWITTER_API_URL: webUrl.default('https://api.x.com'),
  HTTPS_PROXY: z
    .string()
    .transform((proxy) => (proxy.includes('://') ? proxy : `http://${proxy}`))
    .pipe(url(/^https?$/, 'http://user:password@proxy.example.org:3128'))
    .optional(),
  NO_PROXY: names.default([]),
  REDIS_URL: url(/^rediss?$/, 'redis://:password@localhost:6379').optional(),
  REDIS_TLS_CA: text,
  REDIS_SENTINELS: names.pipe(z.array(address('sentinel:26379'))).optional(),
  REDIS_SENTINEL_PASSWORD: text,
  KAFKA_BROKERS: brokers.optional(),
  KAFKA_BOOTRSTRAP_SERVER: brokers.optional(),
  KAFKA_VERSION: z
    .string()
    .regex(/^(3\.9|[4-9]\.\d+)\.\d+$/, 'must be a release from 3.9 on, such as 3.9.1 or 4.4.0')
    .optional(),
  KAFKA_TLS: z.stringbool({ error: 'must be true or false' }).optional(),
  KAFKA_TLS_CA: text,
  KAFKA_TLS_CERT: text,
  KAFKA_TLS_KEY: text,
  KAFKA_SASL_MECHANISM: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['plain', 'scram-sha-256', 'scram-sha-512']))
    .default('plain'),
  KAFKA_SASL_USERNAME: text,
  KAFKA_SASL_PASSWORD: text,
  MONITOR_HOST: z.string().default('127.0.0.1'),
  MONITOR_PORT: z.coerce
    .number({ error: 'must be a port number' })
    .pipe(z.int().min(0).max(65535))
    .default(8787),
  SMTP_URL: url(/^smtps?$/, 'smtp://user:password@mail.example.org:587').optional(),
  ALERT_EMAIL_TO: z.string().includes('@', 'must be one or more mail addresses').optional(),
  ALERT_EMAIL_FROM: z.string().includes('@', 'must be a mail address').optional(),
  ALERT_WEBHOOK_URL: webUrls.default([]),
  ALERT_PING_URL: webUrl.optional(),
  AMBA_CONFIG: text,
  AMBA_PIPELINE: text,
  AMBA_DATA_DIR: z.string().default('.amba-twitter'),
  AMBA_COLLECTION: text,
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['debug', 'info', 'warn', 'error']))
    .default('info'),
});

export type Environment = z.output<typeof environmentSchema>;

/** Variables that are of no use without another. */
export const COMPANIONS = [
  ['SMTP_URL', 'ALERT_EMAIL_TO'],
  ['KAFKA_SASL_USERNAME', 'KAFKA_SASL_PASSWORD'],
  ['KAFKA_TLS_CERT', 'KAFKA_TLS_KEY'],
] as const;
