import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Collection, explained } from '@amba/collection';
import { UserError } from '@amba/common';
import { collectionPath, type Config } from '@amba/config';
import { refuseFileInUse } from './destination.ts';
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

/** `--file` must not replace a file that the pipeline fills. */
export function refusePipelineFile(file: string | undefined, config: Config): void {
  const inUse = [
    ...['', '-wal', '-shm'].map((suffix) => collectionPath(config) + suffix),
    ...Object.values(config.outputs).flatMap(({ destination: to }) =>
      'path' in to ? to.path : [],
    ),
  ];
  refuseFileInUse(file, inUse, "the collection or an output's file");
}
