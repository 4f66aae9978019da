import type { FormatSettings } from '@amba/formats';
import { OUTPUT_KINDS, type Destination } from '@amba/outputs';
import { names } from '@amba/units';
import * as z from 'zod';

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
