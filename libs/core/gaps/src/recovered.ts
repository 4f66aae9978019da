import type { Gap } from './gap.ts';

export interface FoundTweet {
  id: string;
  postedAt: number;
}

/**
 * The tweets of a page that the pipeline did not have. Outputs remember what they delivered, but
 * not what they skipped, have yet to reach or had long ago. So where they remember none of the
 * page, only the tweets posted inside the gap itself count.
 */
export function newTweets(gap: Gap, page: FoundTweet[], remembered: string[]): FoundTweet[] {
  if (remembered.length > 0) return page.filter(({ id }) => !remembered.includes(id));
  return page.filter(({ postedAt }) => postedAt > gap.startAt && postedAt <= gap.endAt);
}
