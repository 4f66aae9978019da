import { UserError } from '@amba/common';
import { DEFAULT_FIELDS, type FormatSettings, type TableSettings } from '@amba/formats';
import { names } from '@amba/units';
import { isTable, transformerSchema } from './outputs.ts';

export interface TransformerFlags {
  format?: string;
  fields?: string;
  delimiter?: string;
  module?: string;
  bom?: boolean;
  formulaGuard?: boolean;
  file?: string;
}

/** The flags as an output's settings. Without `--format`, the file's name can choose the format. */
export function formatFlags(flags: TransformerFlags): Omit<TransformerFlags, 'file'> {
  const { fields, delimiter, module, bom, file = '' } = flags;
  const ending = /\.(csv|jsonl|xlsx|parquet)(\.gz)?$/i.exec(file)?.[1]?.toLowerCase();
  // Events are JSON lines too, and a module writes what it likes.
  const implied = module || (ending === 'jsonl' && !fields) ? undefined : ending;
  const formulaGuard = flags.formulaGuard === false ? false : undefined;
  return {
    format: flags.format ?? implied,
    fields,
    delimiter,
    module,
    bom,
    formulaGuard,
  };
}

export function transformerFromFlags(flags: TransformerFlags): FormatSettings {
  const parsed = transformerSchema.safeParse(formatFlags(flags));
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `${flagOf(path[0])}: ${message}`);
  throw new UserError(faults.join('\n'));
}

/** For a command that writes a file from its start to its end, which tables need. */
export function fileFormatFromFlags(flags: TransformerFlags): FormatSettings | TableSettings {
  const { format, fields, ...others } = formatFlags(flags);
  if (!isTable(format)) return transformerFromFlags(flags);
  const unused = Object.entries(others).find(([, value]) => value !== undefined)?.[0];
  if (unused) throw new UserError(`${flagOf(unused)}: has no meaning with the format ${format}`);
  const named = names.parse(fields ?? '');
  return { format, fields: named.length > 0 ? named : DEFAULT_FIELDS };
}

function flagOf(setting: unknown): string {
  return setting === 'formulaGuard' ? '--no-formula-guard' : `--${String(setting)}`;
}
