import { MINUTE, SECOND, tweets } from '@amba/common';
import { SourceError, type Intake, type Lease } from '@amba/ports';
import { updateHistory, type AccountRule, type RuleBook, type RuleRecord } from '@amba/rules';
import { BUDGET_SPENT, budgetLeft, type Budget, type Received } from '@amba/spending';
import { isSearched, type Gap, type GapQuery, type GapSearch } from './gap.ts';
import { earliestStart, planSearch, windowEnd, type GapSettings } from './plan.ts';
import { newTweets, type FoundTweet } from './recovered.ts';

/** Search allows 450 requests in 15 minutes. */
const REQUEST_SPACING_MS = 2 * SECOND;
const PAGE_TWEETS = { least: 10, most: 100 };

export interface SearchRequest extends GapQuery {
  fromAt: number;
  untilAt: number;
  mostTweets: number;
}

/** Tweets in the shape of stream lines, or why this one query cannot be searched. */
export type SearchPage =
  { lines: Buffer[]; found: FoundTweet[]; nextToken?: string } | { refused: string };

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
  readRuleBook(): Promise<RuleBook>;
  /** Those of these tweets that some output remembers having had. */
  readRemembered(ids: string[]): Promise<string[]>;
  readReceived(): Promise<Received>;
  append(intake: Intake): Promise<unknown>;
  waitForRoom(onWait: () => Promise<void>, signal: AbortSignal, work: 'missed'): Promise<void>;
}

export interface Filler {
  settings: GapSettings & { budget: Budget };
  store: GapStore;
  searcher: Searcher;
  signal: AbortSignal;
  /** Called between steps, also with 0, so that the caller can show progress. */
  pause(durationMs: number, gap: Gap): Promise<void>;
}

/** What one call of `fillGap` works with. */
interface Job {
  gap: Gap;
  mostTweets: number;
  /** The search that the user has been shown. */
  shown?: GapSearch;
  /** The new tweets so far, since several queries can find the same one. */
  counted: Set<string>;
}

/** The rules' history, with what has changed on the account since the fetcher last looked. */
export async function currentHistory({ store, searcher }: Filler): Promise<RuleRecord[]> {
  return updateHistory(await store.readRuleBook(), await searcher.listRules(), store.now());
}

/** The search that `fillGap` would go on with, or begin. */
export async function nextSearch(
  filler: Filler,
  gap: Gap,
  history: RuleRecord[],
): Promise<GapSearch> {
  const { store, settings } = filler;
  if (isInReach(gap.search, store.now())) return gap.search!;
  const [previous] = await store.readGaps([gap.id - 1]);
  return planSearch(gap, history, settings, store.now(), previous);
}

function isInReach(search: GapSearch | undefined, now: number): boolean {
  return search !== undefined && search.fromAt >= earliestStart(now);
}

/**
 * Searches a gap until it is done or `mostTweets` have been found for it in all. Progress is saved
 * after each page. Resolves with nothing if someone else is filling it.
 */
export async function fillGap(
  filler: Filler,
  gapId: number,
  mostTweets: number,
  shown?: GapSearch,
): Promise<Gap | undefined> {
  const { store, settings, signal } = filler;
  const lease = store.leaseOf(gapId);
  if (!(await lease.hold())) return undefined;
  try {
    const [gap] = await store.readGaps([gapId]);
    if (!gap) return undefined;
    gap.left = undefined;
    const job = { gap, mostTweets, shown, counted: new Set<string>() };
    while (!isSearched(gap) && gap.left === undefined) {
      await store.waitForRoom(() => filler.pause(0, gap), signal, 'missed');
      if (signal.aborted || !(await lease.hold())) return undefined;
      const waitMs = await step(filler, job);
      await store.saveGap(gap);
      await filler.pause(Math.max(waitMs, REQUEST_SPACING_MS * settings.x.timeScale), gap);
    }
    return gap;
  } finally {
    await lease.release();
  }
}

/** Takes the gap one request further, and returns how long the source wants us to wait. */
async function step(filler: Filler, job: Job): Promise<number> {
  const { store, settings } = filler;
  const { gap, shown } = job;
  gap.setback = undefined;
  try {
    if (isInReach(gap.search, store.now())) await searchOnePage(filler, job);
    else {
      const search = isInReach(shown, store.now())
        ? shown!
        : await nextSearch(filler, gap, await currentHistory(filler));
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
  { gap, mostTweets, counted }: Job,
): Promise<void> {
  const search = gap.search!;
  const affordable = budgetLeft(settings.budget, await store.readReceived());
  const allowed = Math.min(mostTweets - search.found, affordable, PAGE_TWEETS.most);
  if (allowed < PAGE_TWEETS.least) {
    gap.left =
      allowed === affordable ? BUDGET_SPENT : `stopped at the limit of ${tweets(mostTweets)}`;
    return;
  }
  const query = search.remaining[0]!;
  const window = { fromAt: search.fromAt, untilAt: windowEnd(gap, settings) };
  const page = await searcher.search({ ...window, ...query, mostTweets: allowed });
  if ('refused' in page) {
    // One query that search will not take must not keep the other rules from being searched.
    search.missed.push(`${query.query.slice(0, 60)}: ${page.refused}`);
    search.remaining.shift();
    return;
  }
  const { lines, found, nextToken } = page;
  const remembered = await store.readRemembered(found.map(({ id }) => id));
  const arrivals = [{ lines, origin: 'search' as const, receivedAt: store.now() }];
  await store.append({ arrivals, paid: lines.length });
  search.pages += 1;
  search.found += lines.length;
  const fresh = newTweets(gap, found, remembered).filter(({ id }) => !counted.has(id));
  for (const { id } of fresh) counted.add(id);
  if (search.recovered !== undefined) search.recovered += fresh.length;
  query.nextToken = nextToken;
  if (!nextToken) search.remaining.shift();
}
