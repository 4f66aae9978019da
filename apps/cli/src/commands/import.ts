import { existsSync } from 'node:fs';
import { archiveSource } from '@amba/archives';
import { withoutDeleted, type Collection } from '@amba/collection';
import { SECOND, tweets, UserError } from '@amba/common';
import { collectionPath, type Config } from '@amba/config';
import type { Snapshot } from '@amba/health';
import { append, RedisError, waitForRoom, withRedis } from '@amba/redis';
import { usingCollection } from '../collection.ts';
import { targetConfig, type TargetFlags } from '../running.ts';
import { ArchiveReport } from './archive-report.ts';

const EXPLAIN_AFTER_MS = 10 * SECOND;

export async function importArchives(files: string[], flags: TargetFlags): Promise<number> {
  const config = targetConfig(flags);
  const kept = config.collection !== null && existsSync(collectionPath(config));
  if (!kept) return importInto(config, files);
  return usingCollection(config, (collection) => importInto(config, files, collection));
}

/** With the collection at hand, its deleted tweets reach no output. */
function importInto(config: Config, files: string[], collection?: Collection): Promise<number> {
  return withRedis(config, async (redis) => {
    await redis.syncClock();
    const paths = files.length > 0 ? files : ['-'];
    const report = new ArchiveReport(paths);
    const source = archiveSource(paths, report.findingsOf);
    let deleted = 0;
    try {
      for await (const read of source.read(new AbortController().signal)) {
        const lines = collection ? withoutDeleted(collection, read.lines) : read.lines;
        deleted += read.lines.length - lines.length;
        report.tweets += read.lines.length - lines.length;
        if (lines.length === 0) continue;
        await waitForRoom(redis, explainLongWait());
        await append(redis, { arrivals: [{ lines, origin: 'import', receivedAt: redis.now() }] });
        report.tweets += lines.length;
      }
      return report.finish({ queued: report.tweets - deleted, 'deleted on X': deleted });
    } catch (error) {
      report.stopProgress();
      if (!(error instanceof RedisError)) throw error;
      const advice = 'Import again: recent repeats are dropped.';
      throw new UserError(
        `${error.message}\nStopped after queueing ${tweets(report.tweets - deleted)}. ${advice}`,
      );
    }
  });
}

function explainLongWait(): (snapshot: Snapshot) => void {
  let explainAt = performance.now() + EXPLAIN_AFTER_MS;
  return ({ backlog }) => {
    if (performance.now() < explainAt) return;
    explainAt = Infinity;
    console.error(
      `Waiting for the parsers to deliver ${tweets(backlog)}. See "amba-twitter status".`,
    );
  };
}
