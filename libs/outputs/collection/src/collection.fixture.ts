import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { tempDir } from '@amba/testing';
import { Collection } from './collection.ts';
import type { Receipt } from './rows.ts';
import { selectTweets, type Selection } from './select.ts';
import { storeLines } from './store.ts';

export const START = Date.UTC(2027, 0, 1);

/** A stream message, posted `id` seconds after START unless `data` says otherwise. */
export function line(id: number, data: object = {}, tags = ['a'], includes?: object): Buffer {
  const created_at = new Date(START + id * 1000).toISOString();
  const matching_rules = tags.map((tag) => ({ id: `rule-${tag}`, tag: `amba-twitter:${tag}` }));
  const tweet = { id: String(id), text: `tweet ${id}`, lang: 'en', created_at, ...data };
  return Buffer.from(JSON.stringify({ data: tweet, includes, matching_rules }));
}

export interface Rig {
  path: string;
  collection: Collection;
  store: (lines: Buffer[], receipt?: Partial<Receipt>) => Promise<void>;
  ids: (selection?: Selection) => number[];
}

export async function rig(path = join(tempDir(), 'collection.sqlite')): Promise<Rig> {
  const collection = await Collection.open(path, { create: true });
  onTestFinished(() => collection.close());
  const usual: Receipt = { origin: 'live', receivedAt: START, queuedAt: START };
  return {
    path,
    collection,
    store: (lines, receipt) =>
      storeLines(
        collection,
        lines.map((line) => ({ line, ...usual, ...receipt })),
      ),
    ids: (selection = {}) =>
      [...selectTweets(collection, selection)].flat().map(({ tweet }) => Number(tweet.id)),
  };
}
