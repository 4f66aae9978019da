import { UserError } from '@amba/common';
import type { XSettings } from '@amba/x';
import type { Config } from './config.ts';
import { redactor } from './secrets.ts';

/** What the X adapter needs, which includes a token. */
export function xSettings(config: Config): XSettings {
  const { x, fields, rules } = config;
  if (x.token) return { ...x, token: x.token, fields, rules, redact: redactor(config) };
  throw new UserError(
    'TWITTER_BEARER_TOKEN is not set. Put the bearer token of your X app in the environment or in .env.',
  );
}

export function requireBrokers({ kafka }: Config, writer = 'an output'): void {
  if (kafka.brokers.length > 0) return;
  throw new UserError(`KAFKA_BROKERS is not set, and ${writer} writes to Kafka.`);
}

export function outputNamed(
  { outputs }: Config,
  name: string,
  given = '--output',
): Config['outputs'][string] {
  if (Object.hasOwn(outputs, name)) return outputs[name]!;
  const names = Object.keys(outputs).join(', ');
  throw new UserError(`${given}: there is no output named "${name}". Choose from: ${names}`);
}

export function requireCollectionPath({ collection }: Config): void {
  if (!collection || collection.path) return;
  throw new UserError('collection.path is not set. Only "up" and compose choose one themselves.');
}
