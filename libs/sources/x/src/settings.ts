import type { RuleDefinition, RuleLimits } from '@amba/rules';

export interface XSettings extends RuleLimits {
  token: string;
  apiUrl: string;
  proxyUrl?: string;
  gzip: boolean;
  backfill: boolean;
  silenceLimit: number;
  timeScale: number;
  fields: Record<'tweet' | 'user' | 'media' | 'place' | 'poll' | 'expansions', string[]>;
  rules: RuleDefinition[];
  /** Hides secrets, in case a server echoes one back. */
  redact: (text: string) => string;
}
