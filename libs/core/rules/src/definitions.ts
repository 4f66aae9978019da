import { describeError, UserError } from '@amba/common';
import { HASHTAG } from '@amba/tweets';
import * as z from 'zod';
import { presetNames, type PresetName } from './presets.ts';
import { parseRule } from './syntax.ts';

export interface TermsDefinition {
  tag: string;
  domains?: readonly string[];
  keywords?: string[];
  /** Without the `#`. */
  hashtags?: string[];
  filter?: string;
}

export type RuleDefinition =
  | { preset: PresetName; tag?: string; filter?: string }
  | TermsDefinition
  | { tag: string; raw: string };

const DOMAIN = /^[\p{L}\p{M}\p{N}-]+(\.[\p{L}\p{M}\p{N}-]+)+(:\d+)?([/?][^\s"\\]*)?$/u;
const HASH = /^[#＃]/;
// Not inside quotes, nor between the digits of 1,000.
const LIST_ITEM = /(?:"[^"]*"|“[^”]*”|\d,\d|[^,\n])+/g;

function notText({ input }: { input?: unknown }): string {
  if (input === null) return "is empty. In YAML a # starts a comment, so quote it: '#fashion'";
  return 'must be text: put it in quotes';
}

// A fraction or a huge number is refused, since YAML has already changed its digits.
const text = z.preprocess(
  (value) => (Number.isSafeInteger(value) || typeof value === 'boolean' ? String(value) : value),
  z
    .string({ error: notText })
    .overwrite((value) => value.normalize().replace(/\s+/g, ' ').trim())
    .min(1, { error: 'is empty', abort: true }),
);

function checked(
  clean: (value: string) => string,
  pattern: RegExp,
  complaint: string,
): z.ZodType<string> {
  return text.transform((value, context) => {
    const cleaned = clean(value);
    if (!pattern.test(cleaned)) context.addIssue(`"${value}" ${complaint}`);
    return cleaned;
  });
}

const domain = checked(
  (value) =>
    value
      .toLowerCase()
      .replace(/^(https?:\/\/)?(www\.(?=[^/]+\.)|\*?\.)?/, '')
      .replace(/\/?(#.*)?$/, ''),
  DOMAIN,
  'is not a domain such as example.org or example.org/papers',
);

const hashtag = checked(
  (value) => value.replace(HASH, ''),
  HASHTAG,
  'is not a hashtag, which has a letter and no space or punctuation',
);

const keyword = checked(
  (value) => value.replace(/^["“]([^"“”]*)["”]$/, '$1').trim(),
  /[\p{L}\p{N}\p{So}]/u,
  'has no letter, digit or emoji, so it would match nothing',
);

const ruleText = text.superRefine((value, context) => {
  try {
    parseRule(value);
  } catch (error) {
    context.addIssue(`is not in X's rule language: ${describeError(error)}`);
  }
});

function splitList(list: string): string[] {
  return (list.match(LIST_ITEM) ?? [])
    .flatMap((item) => (HASH.test(item.trim()) ? item.split(/\s(?=[#＃])/) : item))
    .map((item) => item.trim())
    .filter(Boolean);
}

function listOf(item: z.ZodType<string>): z.ZodType<string[]> {
  return z.preprocess((value) => {
    if (typeof value === 'string') return splitList(value);
    return Array.isArray(value) ? (value as unknown[]) : [value];
  }, z.array(item));
}

const definition = z
  .strictObject(
    {
      preset: z.enum(presetNames).optional(),
      tag: text.pipe(z.string().max(200)).optional(),
      domains: listOf(domain).optional(),
      keywords: listOf(keyword).optional(),
      hashtags: listOf(hashtag).optional(),
      filter: ruleText.optional(),
      raw: ruleText.optional(),
    },
    {
      error: ({ code }) =>
        code === 'invalid_type'
          ? 'must be like {preset: publishers} or {tag: fashion, hashtags: [fashion]}'
          : undefined,
    },
  )
  .transform(({ preset, tag, raw, filter, ...lists }, context): RuleDefinition => {
    const refuse = (message: string): never => {
      context.addIssue(message);
      return z.NEVER;
    };
    const hasTerms = Object.values(lists).some((list) => list?.length);
    if ([preset, raw, hasTerms].filter(Boolean).length !== 1) {
      return refuse('needs exactly one of: preset; raw; or any of domains, keywords and hashtags');
    }
    if (preset) return { preset, tag, filter };
    if (!tag) return refuse('needs a tag, the name that its tweets will carry');
    if (!raw) return { tag, ...lists, filter };
    return filter ? refuse('is raw, so write its filter into the rule itself') : { tag, raw };
  });

/** The `rules:` list of amba-twitter.yaml. */
export const ruleDefinitionsSchema: z.ZodType<RuleDefinition[]> = z.preprocess(
  (value) => (Array.isArray(value) ? (value as unknown[]) : value === null ? [] : [value]),
  z.array(definition),
);

/** The rule for terms from the command line: hashtags if they start with `#`, else keywords. */
export function trackedTerms(terms: readonly string[]): RuleDefinition[] {
  if (terms.length === 0) return [];
  const items = terms.flatMap(splitList);
  if (items.length === 0) throw new UserError("--track is empty. Quote a hashtag: '#fashion'");
  const parsed = definition.safeParse({
    tag: 'track',
    hashtags: items.filter((item) => HASH.test(item)),
    keywords: items.filter((item) => !HASH.test(item)),
  });
  if (parsed.success) return [parsed.data];
  throw new UserError(`--track: ${parsed.error.issues.map((issue) => issue.message).join('; ')}`);
}
