import { join } from 'node:path';
import { durationMs } from '@amba/units';
import * as z from 'zod';

const details = z.strictObject(
  { path: z.string().min(1).optional(), retention: durationMs.optional() },
  {
    error: ({ code }) =>
      code === 'invalid_type' ? 'must be false, or hold path or retention' : undefined,
  },
);

/** Undefined when the settings say nothing, and null for `false`. */
export const collectionSchema = z.preprocess(
  (value) => (value === false ? null : value === true ? {} : (value ?? undefined)),
  details.nullish(),
);

export interface CollectionSettings {
  path: string;
  retention?: number;
}

interface Settings {
  collection?: z.output<typeof collectionSchema>;
}

/** The collection that the workers keep, which they do only if it has a path. */
export function keptCollection({ collection }: Settings): CollectionSettings | undefined {
  return collection?.path === undefined ? undefined : { ...collection, path: collection.path };
}

/** Where the collection is, if there is one: where the settings say, or else where `up` puts it. */
export function collectionPath({ collection, dataDir }: Settings & { dataDir: string }): string {
  return collection?.path ?? join(dataDir, 'collection.sqlite');
}

/** Turns the collection on, unless the settings turn it off. */
export function withCollection<Config extends Settings & { dataDir: string }>(
  config: Config,
): Config {
  if (config.collection === null) return config;
  return { ...config, collection: { ...config.collection, path: collectionPath(config) } };
}
