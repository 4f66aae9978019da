import { archiveSource } from '@amba/archives';
import { SECOND, tweets, UserError } from '@amba/common';
import type { Snapshot } from '@amba/health';
import { append, RedisError, waitForRoom, withRedis } from '@amba/redis';
import { targetConfig, type TargetFlags } from '../running.ts';
import { ArchiveReport } from './archive-report.ts';

const EXPLAIN_AFTER_MS = 10 * SECOND;

export async function importArchives(files: string[], flags: TargetFlags): Promise<number> {
  return withRedis(targetConfig(flags), async (redis) => {
    await redis.syncClock();
    const paths = files.length > 0 ? files : ['-'];
    const report = new ArchiveReport(paths);
    const source = archiveSource(paths, report.findingsOf);
    try {
      for await (const { lines } of source.read(new AbortController().signal)) {
        await waitForRoom(redis, explainLongWait());
        await append(redis, { arrivals: [{ lines, origin: 'import', receivedAt: redis.now() }] });
        report.tweets += lines.length;
      }
      return report.finish({ queued: report.tweets });
    } catch (error) {
      report.stopProgress();
      if (!(error instanceof RedisError)) throw error;
      const advice = 'Import again: recent repeats are dropped.';
      throw new UserError(
        `${error.message}\nStopped after queueing ${tweets(report.tweets)}. ${advice}`,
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
