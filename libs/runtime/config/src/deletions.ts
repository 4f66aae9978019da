import { OUTPUT_KINDS } from '@amba/outputs';
import { durationMs, section } from '@amba/units';
import * as z from 'zod';

const isTopic = (topic: string): boolean =>
  OUTPUT_KINDS.kafka.settings.safeParse({ topic }).success;

export const deletionsSchema = section({
  check: z.boolean().default(true),
  checkEvery: durationMs.prefault('1d'),
  topic: z.string().refine(isTopic, 'is not a name that Kafka takes for a topic').optional(),
});
