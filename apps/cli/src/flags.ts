import { resolve } from 'node:path';
import { UserError } from '@amba/common';
import { formatFlags, transformerFromFlags, type TransformerFlags } from '@amba/config';
import { presetNames, trackedTerms } from '@amba/rules';

export interface RuleFlags {
  track?: string[];
  preset?: string;
}

export interface PipelineFlags extends RuleFlags, TransformerFlags {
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
  const settings = formatFlags({
    ...flags,
    module: flags.module && resolve(flags.module),
  });
  if (flags.file === undefined) {
    if (Object.values(settings).every((value) => value === undefined)) return {};
    throw new UserError('A format needs --file. For Kafka, name an output in amba-twitter.yaml.');
  }
  // Checked here, so that an error names the flag and not a setting.
  transformerFromFlags(flags);
  return { outputs: { file: { ...settings, file: resolve(flags.file) } } };
}
