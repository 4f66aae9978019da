import { fileOutput } from '@amba/files';
import { kafkaOutput, type KafkaConnection } from '@amba/kafka';
import type { OutputContext, OutputKind } from '@amba/ports';
import type * as z from 'zod';

export * from './format.ts';
export { UserModule } from './user-module.ts';
export type { KafkaConnection };

/** Every kind of destination, under the name of its setting. A new kind needs only a line here. */
export const OUTPUT_KINDS = {
  kafka: kafkaOutput,
  file: fileOutput,
};

type Kinds = typeof OUTPUT_KINDS;

export type Destination = {
  [Kind in keyof Kinds]: { kind: Kind } & z.output<Kinds[Kind]['settings']>;
}[keyof Kinds];

type Context = OutputContext & { kafka: KafkaConnection };

export function kindOf({ kind }: Destination): OutputKind<object, Context> {
  return OUTPUT_KINDS[kind];
}

/** What any kind needs of the configuration. Kafka's time limit serves for disks too. */
export function outputContext({ kafka }: Pick<Context, 'kafka'>): Context {
  return { kafka, timeoutMs: kafka.timeoutMs };
}
