import { SECOND, sleep } from '@amba/common';
import type { ServerInfo, Snapshot } from '@amba/health';
import type { Connection } from './connection.ts';
import { readServerInfo } from './server.ts';
import { readSnapshot } from './snapshot.ts';

/** `missed` tweets are those of a gap, and cannot wait for ever. `bulk` ones, as an archive's, can. */
export type Work = 'bulk' | 'missed';

/** With fewer lines waiting than this, live tweets are never far back in the queue. */
const SHORT_BACKLOG = 5000;
/** The rest is kept for live tweets. */
const SHARE_OF_MEMORY = 0.5;
/** About 150 MB. It stands in for the memory where Redis does not tell that. */
const BACKLOG_WITHOUT_INFO = 50_000;
const DRAINING_WITHIN_MS = 10 * SECOND;

export function hasRoom(
  work: Work,
  { at, backlog, outputs }: Snapshot,
  server: ServerInfo,
): boolean {
  // Waiting would free nothing, however full Redis is.
  if (backlog === 0) return true;
  const { usedBytes = 0, limitBytes } = server;
  const fits = limitBytes
    ? usedBytes < SHARE_OF_MEMORY * limitBytes
    : backlog < BACKLOG_WITHOUT_INFO;
  if (!fits || backlog < SHORT_BACKLOG) return fits;
  if (work === 'bulk') return false;
  // An output that is down or behind must not cost the others their gaps.
  const keepsUp = outputs.some((output) => output.backlog < SHORT_BACKLOG);
  const draining = outputs.some(
    ({ counts }) => at - (counts.lastDeliveryAt ?? 0) < DRAINING_WITHIN_MS,
  );
  return keepsUp || !draining;
}

/** Waits until Redis has room for more of this work. `onWait` hears of each look that found none. */
export async function waitForRoom(
  redis: Connection,
  onWait: (snapshot: Snapshot) => void | Promise<void>,
  signal?: AbortSignal,
  work: Work = 'bulk',
): Promise<void> {
  for (let pauseMs = 10; !signal?.aborted; pauseMs = Math.min(2 * pauseMs, 1000)) {
    const [snapshot, server] = await Promise.all([readSnapshot(redis), readServerInfo(redis)]);
    if (hasRoom(work, snapshot, server)) return;
    await onWait(snapshot);
    await sleep(pauseMs, signal);
  }
}
