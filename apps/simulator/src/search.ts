import { DAY, SECOND } from '@amba/common';
import { isSearchable, parseRule } from '@amba/rules';
import * as z from 'zod';
import { complaintAbout } from './account.ts';
import { FIELD_PARAMETERS, selectionOf } from './fields.ts';
import { Candidate, compile } from './match.ts';
import { searchPage } from './render.ts';
import { accept, invalid, refuse } from './replies.ts';
import type { Simulation } from './simulation.ts';
import type { Tweet } from './tweet.ts';

const MAX_QUERY_LENGTH = 512;
// A rare query gets a short page and a token, so that it never holds up the stream for long.
const MAX_SCAN = 10_000;

const instant = z.iso
  .datetime({ offset: true })
  .transform((text) => wholeSecond(Date.parse(text)))
  .optional();
const tweetId = z
  .string()
  .regex(/^\d{1,19}$/)
  .transform(BigInt)
  .optional();

const searchQuery = z.strictObject({
  query: z.string(),
  start_time: instant,
  end_time: instant,
  since_id: tweetId,
  until_id: tweetId,
  max_results: z.coerce.number().int().min(10).max(100).default(10),
  next_token: z.string().optional(),
  pagination_token: z.string().optional(),
  sort_order: z.enum(['recency', 'relevancy']).optional(),
});
type SearchQuery = z.output<typeof searchQuery>;

export function search(x: Simulation, parameters: unknown): string {
  const { timeline, usage } = x;
  const now = Date.now();
  x.searches++;
  x.searched = [...x.searched.slice(-9), parameters];
  if (usage.isCapped) refuse('usage-capped');
  const spelling = x.options.searchSpelling ?? 'post';
  const request = accept(searchQuery.extend(FIELD_PARAMETERS[spelling]), parameters);
  const { query, since_id: sinceId = 0n, until_id: untilId = 2n ** 64n } = request;
  const complaint = complaintAbout(query, MAX_QUERY_LENGTH, isSearchable);
  if (complaint) invalid('query', `There were errors processing your request: ${complaint}`);
  const matches = compile(parseRule(query), 'search');
  const [startAt, endAt] = windowOf(request, now, x.options.timeScale);

  const first = timeline.firstSince(startAt);
  let cursor = Math.min(timeline.firstSince(endAt), cursorOf(request));
  const last = Math.max(first, cursor - MAX_SCAN);
  const found: Tweet[] = [];
  for (; cursor > last; cursor--) {
    const tweet = timeline.tweet(cursor - 1);
    if (!tweet || BigInt(tweet.id) <= sinceId || BigInt(tweet.id) >= untilId) continue;
    if (!matches(new Candidate(tweet, 'search'))) continue;
    if (found.length === request.max_results) break;
    found.push(tweet);
  }
  usage.add(found.length);
  const nextToken = cursor > first ? `page${cursor}` : undefined;
  return searchPage(found, nextToken, selectionOf(request, spelling), spelling);
}

function windowOf(request: SearchQuery, now: number, timeScale: number): [number, number] {
  const oldestAt = now - 7 * DAY;
  const { start_time: startAt = oldestAt, end_time: givenEndAt } = request;
  if ((request.since_id ?? request.until_id) && (request.start_time ?? givenEndAt)) {
    invalid('since_id', 'Ids and times cannot be used together.');
  }
  if (startAt < oldestAt) invalid('start_time', "'start_time' must be within the last 7 days.");
  if (givenEndAt && givenEndAt > now - 10 * SECOND * timeScale) {
    invalid('end_time', "'end_time' must be a minimum of 10 seconds prior to the request time.");
  }
  if (startAt >= (givenEndAt ?? now)) {
    invalid('start_time', "'start_time' must be before 'end_time'.");
  }
  return [startAt, givenEndAt ?? wholeSecond(now - 30 * SECOND * timeScale)];
}

function cursorOf({ next_token, pagination_token }: SearchQuery): number {
  const token = next_token ?? pagination_token;
  if (token === undefined) return Infinity;
  return Number(/^page(\d+)$/.exec(token)?.[1] ?? invalid('next_token', 'Invalid token.'));
}

function wholeSecond(at: number): number {
  return Math.floor(at / SECOND) * SECOND;
}
