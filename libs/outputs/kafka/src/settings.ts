import type { OutputContext } from '@amba/ports';
import * as z from 'zod';

export const kafkaSettings = z.preprocess(
  (value) => value ?? {},
  z.strictObject({
    topic: z
      .string()
      .regex(/^[\w.-]{1,249}$/, 'may hold only letters, digits, ".", "_" and "-"')
      .default('events_unlinked-discusses'),
    partitions: z.int().min(1).default(3),
    compression: z.enum(['none', 'gzip']).default('none'),
  }),
);

export type KafkaSettings = z.output<typeof kafkaSettings>;

/** How to reach the cluster, which all Kafka outputs share. */
export interface KafkaConnection {
  /** Each is "kafka:9092" or "[::1]:9092". */
  brokers: string[];
  timeoutMs: number;
  onRequest?: OutputContext['onRequest'];
  /** Present when TLS is on. The values are PEM text. */
  tls?: { ca?: string; cert?: string; key?: string };
  sasl?: {
    mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
    username: string;
    password: string;
  };
}
