import { policySchema } from '@amba/health';
import { ruleDefinitionsSchema } from '@amba/rules';
import { count, durationMs, names, section, sizeBytes } from '@amba/units';
import * as z from 'zod';
import { collectionSchema } from './collection.ts';
import { deletionsSchema } from './deletions.ts';
import { outputSchema } from './outputs.ts';

const fields = section({
  tweet: names.prefault(
    `created_at author_id conversation_id in_reply_to_user_id referenced_tweets attachments geo
     context_annotations entities public_metrics lang source reply_settings note_tweet
     edit_history_tweet_ids`,
  ),
  user: names.prefault(
    `created_at description entities id location name pinned_tweet_id profile_image_url protected
     public_metrics url username verified withheld`,
  ),
  media: names.default([]),
  place: names.default([]),
  poll: names.default([]),
  expansions: names.prefault('author_id referenced_tweets.id referenced_tweets.id.author_id'),
});

const outputs = z
  .record(z.string().regex(/^[a-z][\w-]{0,39}$/i), outputSchema, {
    error: 'must give each output under a name of letters, digits, "_" and "-"',
  })
  .refine((named) => Object.keys(named).length > 0, 'must name at least one output');

/** The contents of amba-twitter.yaml. Durations come out as milliseconds and sizes as bytes. */
export const settingsSchema = section({
  rules: z.preprocess((value) => value ?? [], ruleDefinitionsSchema),
  otherTags: z.preprocess((value) => value ?? [], names),
  fields,
  outputs: z.preprocess((value) => value ?? { events: { kafka: {} } }, outputs),
  collection: collectionSchema,
  deletions: deletionsSchema,
  budget: section({ daily: count(1).optional(), monthly: count(1).optional() }),
  gaps: section({
    autoFill: z.boolean().default(true),
    autoFillLength: durationMs.prefault('1h'),
    autoFillTweets: count(10).default(5000),
    overlap: durationMs.prefault('60s'),
  }),
  x: section({
    silenceLimit: durationMs.prefault('30s'),
    backfill: z.boolean().default(false),
    gzip: z.boolean().default(false),
    ruleLength: count(64).default(1024),
    ruleCount: count(1).default(1000),
    searchLength: count(64).default(512),
    timeScale: z.number().positive().max(1).default(1),
  }),
  fetcher: section({ queueSize: sizeBytes.prefault('64MB') }),
  parser: section({
    repeatWindow: count(1).default(500_000),
    retireOutputsAfter: durationMs.prefault('10m'),
  }),
  redis: section({ timeout: durationMs.prefault('5s'), localMemory: sizeBytes.prefault('1GB') }),
  kafka: section({ timeout: durationMs.prefault('15s') }),
  monitor: policySchema,
});

export type Settings = z.output<typeof settingsSchema>;
