import { UserError } from '@amba/common';
import type { FormatSettings } from '@amba/formats';
import { transformerSchema } from './outputs.ts';

export type TransformerFlags = Partial<
  Record<'format' | 'fields' | 'delimiter' | 'module', string>
>;

export function transformerFromFlags(flags: TransformerFlags): FormatSettings {
  const { format, fields, delimiter, module } = flags;
  const parsed = transformerSchema.safeParse({ format, fields, delimiter, module });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `--${String(path[0])}: ${message}`);
  throw new UserError(faults.join('\n'));
}
