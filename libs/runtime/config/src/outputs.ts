import { DEFAULT_FIELDS, type FormatSettings } from '@amba/formats';
import { OUTPUT_KINDS, type Destination } from '@amba/outputs';
import { durationMs, names, sizeBytes } from '@amba/units';
import * as z from 'zod';

export function isTable(format: unknown): format is 'xlsx' | 'parquet' {
  return format === 'xlsx' || format === 'parquet';
}

const transformerShape = {
  format: z
    .enum(['amba-event', 'raw', 'text', 'csv', 'jsonl', 'ids', 'module'], {
      error: ({ input }) =>
        isTable(input)
          ? `a file of ${input} cannot grow. Collect first, and then run "amba-twitter export --file tweets.${input}"`
          : 'must be amba-event, raw, text, csv, jsonl or ids, or for "export" and "convert" also xlsx or parquet',
    })
    .optional(),
  fields: names.optional(),
  delimiter: z
    .string()
    .transform((text) => (text === '\\t' ? '\t' : text))
    .refine((text) => /^[^\\"\r\n\p{L}\p{N}]$/u.test(text), 'must be one sign, such as | or \\t')
    .optional(),
  bom: z.boolean().optional(),
  formulaGuard: z.boolean().optional(),
  module: z.string().min(1).optional(),
  timeLimit: durationMs.optional(),
  memoryLimit: sizeBytes.refine((bytes) => bytes >= 2 ** 27, 'must be at least 128MB').optional(),
};

export interface OutputConfig {
  /** Only tweets that match a rule with one of these tags; every tweet when absent. */
  tags?: string[];
  transformer: FormatSettings;
  destination: Destination;
}

function refuse(context: z.RefinementCtx, setting: string, message: string): never {
  context.addIssue({ code: 'custom', path: setting ? [setting] : [], message });
  return z.NEVER;
}

function toTransformer(
  settings: z.output<z.ZodObject<typeof transformerShape>>,
  context: z.RefinementCtx,
): FormatSettings {
  const { format: given, fields, delimiter, module, timeLimit, memoryLimit } = settings;
  const format = given ?? (module ? 'module' : fields ? 'text' : 'amba-event');
  const unused = `has no meaning with the format ${format}`;
  const ofModule = (['module', 'timeLimit', 'memoryLimit'] as const).find((name) => settings[name]);
  if (ofModule && format !== 'module') return refuse(context, ofModule, unused);
  if (delimiter && format !== 'text' && format !== 'csv')
    return refuse(context, 'delimiter', unused);
  const { bom, formulaGuard } = settings;
  if (format === 'csv') {
    const named = fields?.length ? fields : DEFAULT_FIELDS;
    return {
      format,
      fields: named,
      delimiter: delimiter ?? ',',
      bom,
      formulaGuard,
    };
  }
  if (bom) return refuse(context, 'bom', unused);
  if (formulaGuard === false) return refuse(context, 'formulaGuard', unused);
  if (format === 'text' || format === 'jsonl') {
    if (!fields?.length) return refuse(context, 'fields', `must be given for the format ${format}`);
    return { format, fields, delimiter: delimiter ?? '|' };
  }
  if (fields) return refuse(context, 'fields', unused);
  if (format !== 'module') return { format };
  if (!module) return refuse(context, 'module', 'must name a JavaScript file');
  return { format, module, timeLimit, memoryLimit };
}

export const transformerSchema = z.strictObject(transformerShape).transform(toTransformer);

const kinds = Object.entries(OUTPUT_KINDS);

export const outputSchema = z
  .strictObject({
    ...transformerShape,
    tags: names.refine((tags) => tags.length > 0, 'would let no tweet through').optional(),
    ...(Object.fromEntries(
      kinds.map(([kind, { settings }]) => [kind, settings.optional()]),
    ) as object),
  })
  .transform((given, context): OutputConfig => {
    const transformer = toTransformer(given, context);
    const [destination, ...others] = Object.entries(given)
      .filter(([name, settings]) => settings && name in OUTPUT_KINDS)
      .map(([kind, settings]) => ({ kind, ...(settings as object) }) as Destination);
    if (destination && others.length === 0) return { tags: given.tags, transformer, destination };
    const choices = kinds.map(([kind]) => `"${kind}"`).join(' and ');
    return refuse(context, '', `needs exactly one of ${choices}`);
  });
