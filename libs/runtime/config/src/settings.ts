import { ruleDefinitionsSchema } from '@amba/rules';
import * as z from 'zod';
import { outputSchema } from './outputs.ts';
import { durationMs, names, sizeBytes } from '@amba/units';

/** A section may be absent, or empty because every line of it is commented out. */
function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return z.preprocess((value) => value ?? {}, z.strictObject(shape));
}

function count(least: number): z.ZodType<number> {
  const unquoted = (value: unknown): unknown =>
    /^\d+$/.test(String(value)) ? Number(value) : value;
  const error = `must be a whole number from ${least} up, written without separators`;
  return z.preprocess(unquoted, z.int({ error }).min(least));
}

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
  fields,
  outputs: z.preprocess((value) => value ?? { events: { kafka: {} } }, outputs),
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
  monitor: section({
    checkEvery: durationMs.prefault('2s'),
    stallAfter: durationMs.prefault('15s'),
    killAfter: durationMs.prefault('5s'),
    noProgressAfter: durationMs.prefault('20s'),
    quietAfter: durationMs.prefault('10m'),
    maxRestarts: count(1).default(5),
    restartWindow: durationMs.prefault('10m'),
    slowRestartEvery: durationMs.prefault('1m'),
    forgetAfter: durationMs.prefault('1h'),
    outageAfter: durationMs.prefault('30s'),
    disconnectedAfter: durationMs.prefault('5m'),
    backlogAfter: durationMs.prefault('10m'),
    memoryPercent: z.number().min(1).max(100).default(60),
    usagePercents: z.array(z.number().min(1).max(100)).default([80, 95]),
    recoveredAfter: durationMs.prefault('1m'),
    remindAfter: z.array(durationMs).prefault(['1h', '3h', '20h', '3d']),
  }),
});

export type Settings = z.output<typeof settingsSchema>;
