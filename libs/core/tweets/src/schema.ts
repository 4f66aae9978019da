import * as z from 'zod';

// Only the fields that we or Amba's consumers rely on are declared. All others pass through.

export const tweetIdSchema = z.string().regex(/^\d{1,20}$/);

const optionalText = z.string().optional();

const linkSchema = z.looseObject({
  url: optionalText,
  expanded_url: optionalText,
  unwound_url: optionalText,
});

const entitiesSchema = z.looseObject({
  urls: z.array(linkSchema).optional(),
  hashtags: z.array(z.looseObject({ tag: optionalText })).optional(),
  mentions: z.array(z.looseObject({ username: optionalText })).optional(),
});

const userSchema = z.looseObject({
  /** Null for the author of a tweet whose `author_id` is null. */
  id: z.string().nullish(),
  username: optionalText,
  name: optionalText,
  verified: z.boolean().optional(),
  public_metrics: z.looseObject({ followers_count: z.number().optional() }).optional(),
});

const includedTweetSchema = z.looseObject({
  id: optionalText,
  text: optionalText,
  created_at: optionalText,
  author_id: z.string().nullish(),
  conversation_id: z.string().nullish(),
  lang: optionalText,
  source: optionalText,
  entities: entitiesSchema.optional(),
  note_tweet: z.looseObject({ text: optionalText, entities: entitiesSchema.optional() }).optional(),
  article: z
    .looseObject({ title: optionalText, plain_text: optionalText, preview_text: optionalText })
    .optional(),
  referenced_tweets: z.array(z.looseObject({ type: optionalText, id: optionalText })).optional(),
});

const includesSchema = z.looseObject({
  users: z.array(userSchema),
  tweets: z.array(includedTweetSchema).optional(),
});

const matchingRulesSchema = z.array(z.looseObject({ id: optionalText, tag: z.string().nullish() }));

/** A tweet before its defaults are filled in: anything may be absent. */
export const sparseTweetSchema = includedTweetSchema.extend({
  includes: includesSchema.partial().optional(),
  matching_rules: matchingRulesSchema.optional(),
});

const tweetSchema = includedTweetSchema.extend({
  id: tweetIdSchema,
  text: z.string(),
  author_id: z.string().nullable(),
  conversation_id: z.string().nullable(),
  lang: z.string(),
  source: z.string(),
  includes: includesSchema,
  matching_rules: matchingRulesSchema,
});

export const ambaEventSchema = z.object({
  id: z.uuid().describe('UUID v5 of subj.pid in the URL namespace: the same for every repeat'),
  subj_id: tweetIdSchema,
  obj_id: z.null(),
  occurred_at: z.iso
    .datetime()
    .describe('When the tweet was posted, or 1970-01-01 if that is unknown'),
  timestamp: z.iso.datetime().describe('When the tweet was received'),
  source_id: z.literal('twitter'),
  relation_type: z.literal('discusses'),
  state: z.literal('unlinked'),
  subj: z.object({
    pid: z.string(),
    url: z.string(),
    title: z.string(),
    issued: z.iso.datetime(),
    author: z.object({ url: z.string().nullable() }),
    'original-tweet-url': z.string().nullable().describe('The first tweet that this one refers to'),
    'original-tweet-author': z.string().nullable(),
    'alternative-id': tweetIdSchema,
    data: tweetSchema,
  }),
  obj: z.object({ pid: z.null() }),
});

export type Frozen<T> = T extends object ? { readonly [K in keyof T]: Frozen<T[K]> } : T;

export type AmbaEvent = z.infer<typeof ambaEventSchema>;
/** X's v2 tweet object, with the includes and matching rules of its message inside. */
export type EditableTweet = z.infer<typeof tweetSchema>;
/** Read-only, because its event may be written from the bytes of its line. To change it, copy it. */
export type Tweet = Frozen<EditableTweet>;
export type IncludedTweet = Frozen<z.infer<typeof includedTweetSchema>>;
export type Entities = Frozen<z.infer<typeof entitiesSchema>>;
export type User = Frozen<z.infer<typeof userSchema>>;

export interface StreamMessage {
  data: Record<string, unknown>;
  includes?: unknown;
  matching_rules?: unknown;
}

/** A user's own mapping: a line of text, an object to write as JSON, or nothing to skip the tweet. */
export type Transformer = (tweet: EditableTweet) => string | object | null | undefined;
