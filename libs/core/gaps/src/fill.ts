import { MINUTE, SECOND, tweets } from '@amba/common';
import { SourceError, type Intake, type Lease } from '@amba/ports';
import type { AccountRule } from '@amba/rules';
import { BUDGET_SPENT, budgetLeft, type Budget, type Received } from '@amba/spending';
import { isSearched, type Gap, type GapQuery, type GapSearch } from './gap.ts';
import { earliestStart, planSearch, windowEnd, type GapSettings } from './plan.ts';

/** Search allows 450 requests in 15 minutes. */
const REQUEST_SPACING_MS = 2 * SECOND;
const PAGE_TWEETS = { least: 10, most: 100 };

export interface SearchRequest extends GapQuery {
  fromAt: number;
  untilAt: number;
  mostTweets: number;
}

/** Tweets in the shape of stream lines, or why this one query cannot be searched. */
export type SearchPage = { lines: Buffer[]; nextToken?: string } | { refused: string };

/** A source's search. Each call fails with a SourceError. */
export interface Searcher {
  listRules(): Promise<AccountRule[]>;
  search(request: SearchRequest): Promise<SearchPage>;
}

export interface GapStore {
  now(): number;
  /** Two never work on one gap, which would pay for it twice. */
  leaseOf(gapId: number): Lease;
  readGaps(ids: number[]): Promise<Gap[]>;
  saveGap(gap: Gap): Promise<void>;
  readReceived(): Promise<Received>;
  append(intake: Intake): Promise<unknown>;
  waitForRoom(onWait: () => Promise<void>, signal: AbortSignal): Promise<void>;
}

export interface Filler {
  settings: GapSettings & { budget: Budget };
  store: GapStore;
  searcher: Searcher;
  signal: AbortSignal;
  /** Called between steps, also with 0, so that the caller can show progress. */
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
  const { store, settings, signal } = filler;
  const lease = store.leaseOf(gapId);
  if (!(await lease.hold())) return undefined;
  try {
    const [gap] = await store.readGaps([gapId]);
    if (!gap) return undefined;
    gap.left = undefined;
    while (!isSearched(gap) && gap.left === undefined) {
      await store.waitForRoom(() => filler.pause(0, gap), signal);
      if (signal.aborted || !(await lease.hold())) return undefined;
      const waitMs = await step(filler, gap, mostTweets);
      await store.saveGap(gap);
      await filler.pause(Math.max(waitMs, REQUEST_SPACING_MS * settings.x.timeScale), gap);
    }
    return gap;
  } finally {
    await lease.release();
  }
}

/** Takes the gap one request further, and returns how long the source wants us to wait. */
async function step(filler: Filler, gap: Gap, mostTweets: number): Promise<number> {
  const { store, settings, searcher } = filler;
  gap.setback = undefined;
  try {
    if (gap.search && gap.search.fromAt >= earliestStart(store.now())) {
      await searchOnePage(filler, gap, gap.search, mostTweets);
    } else {
      const [previous] = await store.readGaps([gap.id - 1]);
      const search = planSearch(gap, await searcher.listRules(), settings, store.now(), previous);
      if (search.fromAt < windowEnd(gap, settings)) gap.search = search;
      else gap.left = 'it was not searched in time';
    }
    return 0;
  } catch (error) {
    if (!(error instanceof SourceError) || filler.signal.aborted) throw error;
    if (error.kind === 'forbidden' || error.kind === 'invalid-request') {
      gap.left = error.message;
      return 0;
    }
    gap.setback = error.message;
    if (error.kind !== 'rate-limit') {
      await store.saveGap(gap);
      throw error;
    }
    return Math.min((error.resetAt ?? store.now() + MINUTE) - store.now(), 15 * MINUTE);
  }
}

async function searchOnePage(
  { store, settings, searcher }: Filler,
  gap: Gap,
  search: GapSearch,
  mostTweets: number,
): Promise<void> {
  const affordable = budgetLeft(settings.budget, await store.readReceived());
  const allowed = Math.min(mostTweets - search.found, affordable, PAGE_TWEETS.most);
  if (allowed < PAGE_TWEETS.least) {
    gap.left =
      allowed === affordable ? BUDGET_SPENT : `stopped at the limit of ${tweets(mostTweets)}`;
    return;
  }
  const query = search.remaining[0]!;
  const window = { fromAt: search.fromAt, untilAt: windowEnd(gap, settings) };
  const page = await searcher.search({ ...query, ...window, mostTweets: allowed });
  if ('refused' in page) {
    // One query that search will not take must not keep the other rules from being searched.
    search.missed.push(`${query.query.slice(0, 60)}: ${page.refused}`);
    search.remaining.shift();
    return;
  }
  const { lines, nextToken } = page;
  const arrivals = [{ lines, origin: 'search' as const, receivedAt: store.now() }];
  await store.append({ arrivals, paid: lines.length });
  search.pages += 1;
  search.found += lines.length;
  query.nextToken = nextToken;
  if (!nextToken) search.remaining.shift();
}
