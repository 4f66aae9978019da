import { UserError } from '@amba/common';
import type { Config } from './config.ts';

export function requireToken({ x }: Config): string {
  if (x.token) return x.token;
  throw new UserError(
    'TWITTER_BEARER_TOKEN is not set. Put the bearer token of your X app in the environment or in .env.',
  );
}

export function requireRedisUrl({ redis }: Pick<Config, 'redis'>): string {
  if (redis.url) return redis.url;
  throw new UserError(
    'REDIS_URL is not set, and no "amba-twitter up" or "demo" is running in this folder.',
  );
}

export function requireBrokers({ kafka }: Config): void {
  if (kafka.brokers.length > 0) return;
  throw new UserError('KAFKA_BROKERS is not set, and an output writes to Kafka.');
}
