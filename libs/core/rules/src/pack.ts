import { UserError } from '@amba/common';
import type { RuleDefinition, TermsDefinition } from './definitions.ts';
import { ownTag } from './ownership.ts';
import { presetDomains } from './presets.ts';
import { parseRule } from './syntax.ts';

export interface Rule {
  readonly value: string;
  readonly tag: string;
}

export interface RuleLimits {
  readonly ruleLength: number;
  readonly ruleCount: number;
}

const OR = ' OR ';
// Room for the parentheses with which planRules changes a rule's tag.
const RETAG_ROOM = 2;

/** The rules to hold on X, each filled up to the length limit and tagged as ours. */
export function packRules(definitions: readonly RuleDefinition[], limits: RuleLimits): Rule[] {
  const rules = definitions.flatMap((definition) => toRules(definition, limits.ruleLength));
  if (rules.length > limits.ruleCount) {
    throw new UserError(
      `The configuration packs into ${rules.length} rules and the account allows ${limits.ruleCount}. ` +
        `The first that does not fit is tagged "${rules[limits.ruleCount]?.tag}".`,
    );
  }
  return rules.map(({ value, tag }) => ({ value, tag: ownTag(tag) }));
}

export function definedTag(definition: RuleDefinition): string {
  return 'preset' in definition ? (definition.tag ?? definition.preset) : definition.tag;
}

function toRules(definition: RuleDefinition, maxLength: number): Rule[] {
  const tag = definedTag(definition);
  if ('preset' in definition) {
    const { preset, filter } = definition;
    return toRules({ tag, filter, domains: presetDomains[preset] }, maxLength);
  }
  const values =
    'raw' in definition ? [definition.raw] : packTerms(definition, maxLength - RETAG_ROOM);
  const long = values.find((value) => value.length > maxLength);
  if (long) {
    throw new UserError(
      `The rule tagged "${tag}" needs ${long.length} characters and the account allows ${maxLength}. ` +
        `It starts: ${long.slice(0, 60)}`,
    );
  }
  return values.map((value) => ({ value, tag }));
}

function packTerms(definition: TermsDefinition, maxLength: number): string[] {
  const { filter } = definition;
  const suffix = filter && (parseRule(filter).kind === 'or' ? `(${filter})` : filter);
  const join = (clauses: string[]): string => {
    if (!suffix) return clauses.join(OR);
    return clauses.length > 1 ? `(${clauses.join(OR)}) ${suffix}` : `${clauses[0]} ${suffix}`;
  };
  const bins: string[][] = [];
  for (const clause of clausesOf(definition)) {
    const bin = bins.at(-1);
    if (bin && join([...bin, clause]).length <= maxLength) bin.push(clause);
    else bins.push([clause]);
  }
  return bins.map(join);
}

function clausesOf({ domains = [], hashtags = [], keywords = [] }: TermsDefinition): string[] {
  const clauses = [
    ...domains.map((domain) => `url:"${domain}"`),
    ...hashtags.map((hashtag) => `#${hashtag}`),
    ...keywords.map(asText),
  ];
  // X ignores case.
  return [...new Map(clauses.map((clause) => [clause.toLowerCase(), clause])).values()];
}

function asText(keyword: string): string {
  if (/^(?!(or|and)$)[\p{L}\p{N}]+$/iu.test(keyword)) return keyword;
  // X matches words and skips the punctuation between them, so these two need no escape.
  return `"${keyword.replace(/["\\\s]+/g, ' ').trim()}"`;
}
