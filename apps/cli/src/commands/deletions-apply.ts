import { basename } from 'node:path';
import { findTweet, reasonsIn } from '@amba/collection';
import { describeError, grouped, plural } from '@amba/common';
import { transformerFromFlags, type Config } from '@amba/config';
import { noIds, type Columns, type Knowledge } from '@amba/deletions';
import { FileNames, withClosedFile, type ClosedFile } from '@amba/files';
import { collectionConfig, usingCollection, type CollectionFlags } from '../collection.ts';
import { DeletionFilter, type Counts } from '../deletions/filter.ts';
import { plain, print } from '../terminal.ts';

interface ApplyFlags extends CollectionFlags {
  fields?: string;
  delimiter?: string;
}

/** A file that cannot be done stops no other. */
export async function apply(paths: string[], flags: ApplyFlags): Promise<number> {
  const config = collectionConfig(flags);
  const { fields, delimiter } = flags;
  const named =
    (fields ?? delimiter) ? (transformerFromFlags({ fields, delimiter }) as Columns) : undefined;
  return usingCollection(config, async (collection) => {
    const known: Knowledge = {
      reasonOf: reasonsIn(collection),
      tweetOf: (id) => findTweet(collection, id)?.tweet,
    };
    let exitCode = 0;
    for (const path of paths) {
      const columns = named ?? configuredColumns(path, config);
      try {
        const counts = await withClosedFile(path, (file) => applyTo(file, known, columns));
        await print(plain(`${path}: ${describe(counts)}`));
        if (counts.unreadable > 0) exitCode = 1;
      } catch (error) {
        console.error(plain(`${path} is unchanged: ${describeError(error)}.`));
        exitCode = 1;
      }
    }
    return exitCode;
  });
}

async function applyTo(file: ClosedFile, known: Knowledge, columns?: Columns): Promise<Counts> {
  const isAffected = ({ removed, changed }: Counts): boolean => removed + changed > 0;
  // Most files have nothing to remove, and those are only read.
  const trial = new DeletionFilter(known, columns);
  const passing = trial.filter(file.read());
  while (!isAffected(trial.counts) && !(await passing.next()).done);
  await passing.return(undefined);
  if (!isAffected(trial.counts)) {
    const { kept, unreadable } = trial.counts;
    if (kept === 0 && unreadable > 0) throw noIds('none of its records has one that can be read');
    return trial.counts;
  }
  const rewriting = new DeletionFilter(known, columns);
  await file.replace(rewriting.filter(file.read()));
  return rewriting.counts;
}

/** Those of the text output that names its files like this one. */
function configuredColumns(path: string, { outputs }: Config): Columns | undefined {
  for (const { transformer, destination } of Object.values(outputs)) {
    if (transformer.format !== 'text' || !('path' in destination)) continue;
    if (new FileNames(destination.path).includes(basename(path))) return transformer;
  }
  return undefined;
}

function describe({ kept, removed, changed, unreadable }: Counts): string {
  const done = `${grouped(removed)} removed, ${grouped(changed)} changed, ${grouped(kept)} kept`;
  if (unreadable === 0) return done;
  return `${done}, and ${plural(unreadable, 'record')} left unchecked for want of a readable id`;
}
