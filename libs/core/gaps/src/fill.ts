import { isoSeconds, MINUTE, SECOND } from '@amba/common';
import type { Config } from '@amba/config';
import { tweets } from '@amba/health';
import {
  append,
  holdLease,
  isSearched,
  readGaps,
  readReceived,
  releaseLease,
  saveGap,
  waitForRoom,
  type Connection,
  type Gap,
  type GapQuery,
} from '@amba/redis';
import { BUDGET_SPENT, budgetLeft } from '@amba/spending';
import { splitRecord } from '@amba/tweets';
import { XError, type SearchPage, type XApi } from '@amba/x';
import { earliestStart, planSearch, windowEnd } from './plan.ts';

/** Search allows 450 requests in 15 minutes. */
const REQUEST_SPACING_MS = 2 * SECOND;
const PAGE_TWEETS = { least: 10, most: 100 };

export interface Filler {
  /** Who is filling. Two never work on one gap, which would pay for it twice. */
  id: string;
  config: Config;
  redis: Connection;
  api: XApi;
  signal: AbortSignal;
  /** Called between steps, also with 0, so the caller can show or promise progress. */
  pause(durationMs: number, gap: Gap): Promise<void>;
}

/**
 * Searches a gap until it is done or `mostTweets` have been found for it in all. Progress is saved
 * after each page. Resolves with nothing if someone else is filling it.
 */
export async function fillGap(
  filler: Filler,
  gapId: number,
  mostTweets: number,
): Promise<Gap | undefined> {
  const { redis, config, signal } = filler;
  const lease = { name: `gap:${gapId}`, holder: filler.id, lengthMs: MINUTE };
  if (!(await holdLease(redis, lease))) return undefined;
  try {
    const [gap] = await readGaps(redis, [gapId]);
    if (!gap) return undefined;
    gap.left = undefined;
    while (!isSearched(gap) && gap.left === undefined) {
      await waitForRoom(redis, () => filler.pause(0, gap), signal);
      if (signal.aborted || !(await holdLease(redis, lease))) return undefined;
      const waitMs = await step(filler, gap, mostTweets);
      await saveGap(redis, gap);
      await filler.pause(Math.max(waitMs, REQUEST_SPACING_MS * config.x.timeScale), gap);
    }
    return gap;
  } finally {
    await releaseLease(redis, lease);
  }
}

/** Takes the gap one request further, and returns how long X wants us to wait. */
async function step(filler: Filler, gap: Gap, mostTweets: number): Promise<number> {
  const { redis, config, api } = filler;
  gap.setback = undefined;
  try {
    if (gap.search && gap.search.fromAt >= earliestStart(redis.now())) {
      await searchOnePage(filler, gap, gap.search, mostTweets);
    } else {
      const [previous] = await readGaps(redis, [gap.id - 1]);
      const search = planSearch(gap, await api.listRules(), config, redis.now(), previous);
      if (search.fromAt < windowEnd(gap, config)) gap.search = search;
      else gap.left = 'it was not searched in time';
    }
    return 0;
  } catch (error) {
    if (!(error instanceof XError) || filler.signal.aborted) throw error;
    if (error.kind === 'forbidden' || error.kind === 'invalid-request') {
      gap.left = error.message;
      return 0;
    }
    gap.setback = error.message;
    if (error.kind !== 'rate-limit') {
      await saveGap(redis, gap);
      throw error;
    }
    return Math.min((error.resetAt ?? redis.now() + MINUTE) - redis.now(), 15 * MINUTE);
  }
}

async function searchOnePage(
  { redis, config, api }: Filler,
  gap: Gap,
  search: NonNullable<Gap['search']>,
  mostTweets: number,
): Promise<void> {
  const affordable = budgetLeft(config.budget, await readReceived(redis));
  const allowed = Math.min(mostTweets - search.found, affordable, PAGE_TWEETS.most);
  if (allowed < PAGE_TWEETS.least) {
    gap.left =
      allowed === affordable ? BUDGET_SPENT : `stopped at the limit of ${tweets(mostTweets)}`;
    return;
  }
  const query = search.remaining[0]!;
  let page: SearchPage;
  try {
    page = await api.search({
      query: query.query,
      start_time: isoSeconds(search.fromAt),
      end_time: isoSeconds(windowEnd(gap, config)),
      max_results: allowed,
      next_token: query.nextToken,
    });
  } catch (error) {
    // One query that search will not take must not keep the other rules from being searched.
    if (!(error instanceof XError) || !error.parameters.includes('query')) throw error;
    search.missed.push(`${query.query.slice(0, 60)}: ${error.message}`);
    search.remaining.shift();
    return;
  }
  const lines = streamLines(page, query.rule);
  const arrivals = [{ lines, source: 'search' as const, receivedAt: redis.now() }];
  await append(redis, { arrivals, paid: lines.length });
  search.pages += 1;
  search.found += lines.length;
  query.nextToken = page.meta.next_token;
  if (!query.nextToken) search.remaining.shift();
}

/** Search names no rule and shares its includes, so each tweet is given the shape of a stream line. */
function streamLines(page: SearchPage, rule: GapQuery['rule']): Buffer[] {
  const split = splitRecord(page);
  if (split.kind !== 'messages') return [];
  return split.messages.map((message) =>
    Buffer.from(JSON.stringify({ ...message, matching_rules: [rule] })),
  );
}
