import { UserError } from '@amba/common';
import type { Tweet } from '@amba/tweets';
import { closest, distance } from 'fastest-levenshtein';
import { inForce, type RuleBook, type RuleRecord } from './history.ts';
import { plainTag } from './ownership.ts';
import type { Rule } from './pack.ts';
import { unwrap } from './plan.ts';

/** What Redis remembers of one output. */
export interface OutputPast {
  /** Every tag that it has run with. Absent if it has run only under release 1.0.0, or never. */
  readonly tags?: string[];
  /** The tags of the live tweets that it has met. */
  readonly met: string[];
  readonly hasDelivered: boolean;
}

/** Everything that tells which tags exist. */
export interface TagFacts {
  readonly configured: readonly Rule[];
  /** The setting of that name. */
  readonly otherTags: readonly string[];
  readonly book: RuleBook;
  readonly past: OutputPast;
}

/** One output's view of Redis. */
export interface TagStore {
  /** Gives the same object for as long as nothing has changed. */
  readBook(): Promise<RuleBook>;
  readPast(): Promise<OutputPast>;
  saveTags(tags: string[]): Promise<void>;
}

export type TweetFilter = (tweet: Tweet) => boolean;

const MOST_SLIPS = 2;

function tagsIn(rules: readonly { tag?: string }[] = []): string[] {
  return rules.flatMap(({ tag }) => (tag ? [plainTag(tag)] : []));
}

/** Why the output cannot run with these tags, if one of them is of no rule, now or earlier. */
export function tagFault(output: string, tags: string[], facts: TagFacts): string | undefined {
  const { configured, otherTags, book, past } = facts;
  // Without any rule the pipeline only imports, and there is nothing to compare with.
  if (configured.length === 0 && !book.history?.length) return undefined;
  const ofRules = [...tagsIn(configured), ...tagsIn(book.history), ...otherTags];
  const known = [...ofRules, ...past.met, ...(past.tags ?? [])];
  for (const tag of tags.filter((tag) => !known.includes(tag))) {
    const nearest = closest(tag, ofRules) as string | undefined;
    const isSlip = nearest !== undefined && distance(tag, nearest) <= MOST_SLIPS;
    // Release 1.0.0 kept no record, and may have delivered an archive's tweets by this tag.
    if (past.hasDelivered && !past.tags && !isSlip) continue;
    return (
      `outputs.${output}.tags: no rule has or had the tag "${tag}". ` +
      (nearest ? `The nearest is "${nearest}". ` : '') +
      'Correct it, or list it under "otherTags" if it is meant for an archive or a later rule.'
    );
  }
  return undefined;
}

/**
 * Which tweets an output takes. A tweet keeps the tag that its rule had when it arrived, so the
 * output also takes the same rule under any other tag, and its own earlier tags that no rule has now.
 * Throws while that cannot be told, since a tweet that is skipped does not come back.
 */
export function tagFilter(output: string, tags: string[], facts: TagFacts): TweetFilter {
  const { configured, book, past } = facts;
  const fault = tagFault(output, tags, facts);
  if (fault) throw new UserError(fault);
  const mayBeRenamed = tagsIn(configured).some(
    (tag) => tags.includes(tag) && !past.met.includes(tag),
  );
  if (!book.history && book.inheritedUntil > 0 && mayBeRenamed) {
    throw new UserError("waiting for the fetcher to read the account's rules after the upgrade");
  }

  const { history = [] } = book;
  const current = tagsIn(currentRules(configured, history));
  const retired = tagsIn(history).filter(
    (tag) => past.tags?.includes(tag) && !current.includes(tag),
  );
  const accepted = new Set([...tags, ...retired]);
  const ids = new Set(rulesMeantBy(tags, configured, history).map(({ id }) => id));
  return ({ matching_rules }) =>
    matching_rules.some(({ id, tag }) => (!!tag && accepted.has(plainTag(tag))) || ids.has(id!));
}

/** Our rules that are no longer configured are about to be deleted. */
function currentRules(
  configured: readonly Rule[],
  history: readonly RuleRecord[],
): (Rule | RuleRecord)[] {
  const staying = inForce(history).filter(({ addedHere }) => !addedHere || configured.length === 0);
  return [...configured, ...staying];
}

/** Every rule with the same value as one that these tags name, whatever its own tag. */
export function rulesMeantBy(
  tags: readonly string[],
  configured: readonly Rule[],
  history: readonly RuleRecord[],
): RuleRecord[] {
  const current = currentRules(configured, history);
  const inUse = tagsIn(current);
  // A tag that is still in use stands for its present rules, and one that is not for its last ones.
  const bygone = history.filter(({ tag }) => !inUse.includes(plainTag(tag ?? '')));
  const values = new Set(
    [...current, ...bygone]
      .filter(({ tag }) => tag && tags.includes(plainTag(tag)))
      .map(({ value }) => unwrap(value)),
  );
  return history.filter(({ value }) => values.has(unwrap(value)));
}

/** The configured tags whose tweets are paid for and that no output names. */
export function unusedTags(configured: readonly Rule[], outputs: { tags?: string[] }[]): string[] {
  const isUsed = (tag: string): boolean => outputs.some(({ tags }) => tags?.includes(tag) ?? true);
  return [...new Set(tagsIn(configured))].filter((tag) => !isUsed(tag));
}
