import { isoSeconds, SECOND } from '@amba/common';
import type { Searcher, SearchPage, SearchRequest } from '@amba/gaps';
import type { AccountRule, Rule } from '@amba/rules';
import type { UsageReading } from '@amba/spending';
import { createdAt, splitRecord, type Tweet } from '@amba/tweets';
import type { TwitterApiv2 } from 'twitter-api-v2';
import * as z from 'zod';
import { XError } from './failures.ts';
import { fieldQuery, postFieldQuery, type Query } from './fields.ts';
import type { XSettings } from './settings.ts';
import { exchange, HEADERS } from './transport.ts';

export const REQUEST_DEADLINE_MS = 15 * SECOND;

const RULES = 'tweets/search/stream/rules';

const paged = z.looseObject({ meta: z.object({ next_token: z.string().optional() }) });
const text = z.string().optional();
const rule = z.object({ id: z.string(), value: z.string(), tag: text.catch(undefined) });
const ruleList = paged.extend({ data: z.array(rule).default([]) });
const searchPage = paged.extend({
  data: z.array(z.looseObject({ id: z.string().regex(/^\d+$/) })).default([]),
});
const ruleError = z.object({
  value: text,
  title: text,
  detail: text,
  details: z.array(z.string()).default([]),
});
const ruleChange = z.object({ errors: z.array(ruleError).default([]) });
const usageReply = z.object({
  data: z.object({
    project_usage: z.coerce.number(),
    project_cap: z.coerce.number(),
    cap_reset_day: z.coerce.number().pipe(z.int().min(1).max(31)),
  }),
});
const kills = z.object({
  data: z.object({ successful_kills: z.number().default(0) }).prefault({}),
});

type Arguments = Record<string, string | number | undefined>;

export interface RuleRefusal {
  value?: string;
  reason: string;
}

/** X's REST calls. Each fails with an XError. */
export class XApi implements Searcher {
  /** The fields in both of X's spellings. The one that search last took comes first. */
  private spellings: [Query, Query];

  constructor(
    readonly settings: XSettings,
    readonly signal?: AbortSignal,
  ) {
    this.spellings = [fieldQuery(settings.fields), postFieldQuery(settings.fields)];
  }

  async listRules(): Promise<AccountRule[]> {
    const rules: AccountRule[] = [];
    let token: string | undefined;
    do {
      const page = await this.get(ruleList, RULES, { pagination_token: token });
      rules.push(...page.data);
      token = page.meta.next_token;
    } while (token);
    return rules;
  }

  /** Returns the rules that X refused, which it reports inside a successful answer. */
  async changeRules(
    change: { add: Rule[] } | { delete: { ids: string[] } },
    dryRun = false,
  ): Promise<RuleRefusal[]> {
    const options = { headers: { ...HEADERS }, query: dryRun ? { dry_run: true } : {} };
    const { errors } = await this.call(ruleChange, (x) => x.post(RULES, change, options));
    return errors.map(({ value, title, detail, details }) => ({
      value,
      reason: [title, detail, ...details].filter(Boolean).join(': '),
    }));
  }

  async search(request: SearchRequest): Promise<SearchPage> {
    try {
      const page = await this.searchInEitherSpelling({
        query: request.query,
        start_time: isoSeconds(request.fromAt),
        end_time: isoSeconds(request.untilAt),
        max_results: request.mostTweets,
        next_token: request.nextToken,
      });
      // Search names no rule and shares its includes, so each tweet is made into a stream line.
      const split = splitRecord(page);
      const messages = split.kind === 'messages' ? split.messages : [];
      const lines = messages.map((message) =>
        Buffer.from(JSON.stringify({ ...message, matching_rules: [request.rule] })),
      );
      // An id holds the time to the millisecond, and `created_at` only to the second.
      const found = page.data.map(({ id }) => ({ id, postedAt: createdAt({ id } as Tweet) }));
      return { lines, found, nextToken: page.meta.next_token };
    } catch (error) {
      if (!(error instanceof XError) || !error.parameters.includes('query')) throw error;
      return { refused: error.message };
    }
  }

  /**
   * X's guides give search the "tweet" names, and its specification the "post" names. The first
   * are tried first, since only they can ask for all that the stream sends.
   */
  private async searchInEitherSpelling(search: Arguments): Promise<z.output<typeof searchPage>> {
    const ask = (fields: Query): Promise<z.output<typeof searchPage>> =>
      this.get(searchPage, 'tweets/search/recent', { ...fields, ...search });
    const [usual, other] = this.spellings;
    try {
      return await ask(usual);
    } catch (error) {
      if (!(error instanceof XError) || error.kind !== 'invalid-request') throw error;
      const blamed = error.parameters;
      if (blamed.length > 0 && blamed.every((name) => name in search)) throw error;
      const page = await ask(other);
      this.spellings = [other, usual];
      return page;
    }
  }

  async usage(): Promise<Omit<UsageReading, 'at'>> {
    const query = { 'usage.fields': 'project_usage,project_cap,cap_reset_day' };
    const { data } = await this.get(usageReply, 'usage/tweets', query);
    return { used: data.project_usage, cap: data.project_cap, resetDay: data.cap_reset_day };
  }

  /** Ends the app's filtered-stream connections, whoever holds them, and returns how many. */
  async endStreams(): Promise<number> {
    const { data } = await this.call(kills, (x) =>
      x.delete('connections/filtered_stream', {}, { headers: { ...HEADERS } }),
    );
    return data.successful_kills;
  }

  get<T>(schema: z.ZodType<T>, path: string, query: Arguments): Promise<T> {
    return this.call(schema, (x) => x.get(path, query, { headers: { ...HEADERS } }));
  }

  async call<T>(schema: z.ZodType<T>, request: (x: TwitterApiv2) => Promise<unknown>): Promise<T> {
    const limits = { deadlineMs: REQUEST_DEADLINE_MS, signal: this.signal };
    const { answer, hangUp } = await exchange(this.settings, limits, request);
    hangUp();
    const parsed = schema.safeParse(answer);
    if (parsed.success) return parsed.data;
    throw new XError('server', `an answer of unknown shape: ${z.prettifyError(parsed.error)}`);
  }
}
