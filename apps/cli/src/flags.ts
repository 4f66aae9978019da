import { resolve } from 'node:path';
import { UserError } from '@amba/common';
import { transformerFromFlags, type TransformerFlags } from '@amba/config';
import { presetNames, trackedTerms } from '@amba/rules';

export interface RuleFlags {
  track?: string[];
  preset?: string;
}

export interface PipelineFlags extends RuleFlags, TransformerFlags {
  file?: string;
  parsers: number;
  quiet?: boolean;
}

/** The section of the settings that --track and --preset stand for. */
export function ruleOverrides({ track = [], preset }: RuleFlags): object {
  if (preset !== undefined && !presetNames.some((name) => name === preset)) {
    throw new UserError(`--preset: choose from ${presetNames.join(', ')}`);
  }
  const rules = [...(preset ? [{ preset }] : []), ...trackedTerms(track)];
  return rules.length > 0 ? { rules } : {};
}

/** The section of the settings that --file and its format stand for. */
export function outputOverrides(flags: PipelineFlags): object {
  const { file, fields, delimiter } = flags;
  if (file === undefined) {
    if (!(flags.format ?? fields ?? delimiter ?? flags.module)) return {};
    throw new UserError('A format needs --file. For Kafka, name an output in amba-twitter.yaml.');
  }
  const format =
    flags.format ?? (fields && /\.(csv|jsonl)(\.gz)?$/i.exec(file)?.[1]?.toLowerCase());
  const transformer = { format, fields, delimiter, module: flags.module && resolve(flags.module) };
  // Checked here, so that an error names the flag and not a setting.
  transformerFromFlags(transformer);
  return { outputs: { file: { ...transformer, file: resolve(file) } } };
}
