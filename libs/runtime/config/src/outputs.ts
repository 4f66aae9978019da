import * as z from 'zod';
import type { FormatSettings } from '@amba/formats';
import { durationMs, names, sizeBytes } from './units.ts';

const DEFAULT_TOPIC = 'events_unlinked-discusses';

const kafkaSink = z.strictObject({
  topic: z
    .string()
    .regex(/^[\w.-]{1,249}$/, 'may hold only letters, digits, ".", "_" and "-"')
    .default(DEFAULT_TOPIC),
  partitions: z.int().min(1).default(3),
  compression: z.enum(['none', 'gzip']).default('none'),
});

const fileSink = z.strictObject({
  path: z.string().min(1),
  gzip: z.boolean().default(false),
  rotateSize: sizeBytes.prefault('1GB'),
  rotateEvery: durationMs.optional(),
  retention: durationMs.optional(),
});

const transformerShape = {
  format: z.enum(['amba-event', 'raw', 'text', 'csv', 'jsonl', 'module']).optional(),
  fields: names.optional(),
  delimiter: z
    .string()
    .transform((text) => (text === '\\t' ? '\t' : text))
    .refine((text) => /^[^\\"\r\n\p{L}\p{N}]$/u.test(text), 'must be one sign, such as | or \\t')
    .optional(),
  module: z.string().min(1).optional(),
};

export type KafkaSinkConfig = z.output<typeof kafkaSink>;
export type FileSinkConfig = z.output<typeof fileSink>;
export type SinkConfig =
  ({ kind: 'kafka' } & KafkaSinkConfig) | ({ kind: 'file' } & FileSinkConfig);

export interface OutputConfig {
  /** Only tweets that match a rule with one of these tags; every tweet when absent. */
  tags?: string[];
  transformer: FormatSettings;
  sink: SinkConfig;
}

function refuse(context: z.RefinementCtx, setting: string, message: string): never {
  context.addIssue({ code: 'custom', path: setting ? [setting] : [], message });
  return z.NEVER;
}

function toTransformer(
  { format: given, fields, delimiter, module }: z.output<z.ZodObject<typeof transformerShape>>,
  context: z.RefinementCtx,
): FormatSettings {
  const format = given ?? (module ? 'module' : fields ? 'text' : 'amba-event');
  const unused = `has no meaning with the format ${format}`;
  if (module && format !== 'module') return refuse(context, 'module', unused);
  if (delimiter && format !== 'text' && format !== 'csv')
    return refuse(context, 'delimiter', unused);
  if (format === 'text' || format === 'csv' || format === 'jsonl') {
    if (!fields?.length) return refuse(context, 'fields', `must be given for the format ${format}`);
    return { format, fields, delimiter: delimiter ?? (format === 'csv' ? ',' : '|') };
  }
  if (fields) return refuse(context, 'fields', unused);
  if (format !== 'module') return { format };
  return module ? { format, module } : refuse(context, 'module', 'must name a JavaScript file');
}

export const transformerSchema = z.strictObject(transformerShape).transform(toTransformer);

export const outputSchema = z
  .strictObject({
    ...transformerShape,
    tags: names.refine((tags) => tags.length > 0, 'would let no tweet through').optional(),
    kafka: z.preprocess((value) => (value === null ? {} : value), kafkaSink).optional(),
    file: z.preprocess((path) => (typeof path === 'string' ? { path } : path), fileSink).optional(),
  })
  .transform(({ tags, kafka, file, ...rest }, context): OutputConfig => {
    const transformer = toTransformer(rest, context);
    if (kafka && !file) return { tags, transformer, sink: { kind: 'kafka', ...kafka } };
    if (!file || kafka) return refuse(context, '', 'needs exactly one of "kafka" and "file"');
    const gzip = file.gzip || file.path.endsWith('.gz');
    const path = gzip ? file.path.replace(/(\.gz)?$/, '.gz') : file.path;
    return { tags, transformer, sink: { kind: 'file', ...file, path, gzip } };
  });
