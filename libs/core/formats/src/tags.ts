import type { Tweet } from '@amba/tweets';
import { plainTag } from '@amba/rules';

/** The tags of the rules that the tweet matched, as the user wrote them, each once. */
export function tagsOf(tweet: Tweet): string[] {
  return [...new Set(tweet.matching_rules.flatMap(({ tag }) => (tag ? [plainTag(tag)] : [])))];
}

/** Whether the tweet matched a rule with one of these tags. Without a list, every tweet does. */
export function matchesTags(tweet: Tweet, tags: readonly string[] | undefined): boolean {
  return !tags || tweet.matching_rules.some(({ tag }) => !!tag && tags.includes(plainTag(tag)));
}
