import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Collection, explained } from '@amba/collection';
import { UserError } from '@amba/common';
import { collectionPath, type Config } from '@amba/config';
import { targetConfig, type TargetFlags } from './running.ts';

export interface CollectionFlags extends TargetFlags {
  collection?: string;
}

/** The configuration for a command that reads the collection. */
export function collectionConfig(flags: CollectionFlags): Config {
  const overrides = flags.collection ? { collection: { path: resolve(flags.collection) } } : {};
  return targetConfig(flags, 'collection', overrides);
}

/** Opens the collection for a command, whether or not the pipeline runs. */
export async function usingCollection<T>(
  config: Config,
  use: (collection: Collection) => T | Promise<T>,
): Promise<T> {
  const path = collectionPath(config);
  if (!existsSync(path)) {
    const advice = 'Run this in the folder where "up" ran, or name the file with --collection.';
    throw new UserError(`There is no collection at ${path}.\n${advice}`);
  }
  let collection: Collection | undefined;
  try {
    collection = await Collection.open(path);
    return await use(collection);
  } catch (error) {
    throw explained(error, path);
  } finally {
    collection?.close();
  }
}
