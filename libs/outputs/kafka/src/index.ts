import type { OutputContext, OutputKind } from '@amba/ports';
import { kafkaSettings, type KafkaConnection, type KafkaSettings } from './settings.ts';

export type { KafkaConnection };

export const kafkaOutput: OutputKind<KafkaSettings, OutputContext & { kafka: KafkaConnection }> = {
  settings: kafkaSettings,
  open: async (settings, { kafka, onRequest }) =>
    new (await import('./producer.ts')).Producer({ ...kafka, onRequest }, settings),
  check: async ({ topic }, { kafka }) => (await import('./cluster.ts')).checkTopic(kafka, topic),
  follow: async ({ topic }, { kafka }, follower) =>
    (await import('./reader.ts')).followTopic(kafka, topic, follower),
};
