import { duration, MINUTE, SECOND, sleep } from '@amba/common';
import type { Status } from '@amba/health';
import { readNewGaps, withRedis } from '@amba/redis';
import type { Rig } from './rig.ts';

/** Slower than a test's polling, since the suite shares its cores with what it measures. */
const POLL_MS = 100;
const RECOVERY_LIMIT_MS = 2 * MINUTE;
const FILLING_LIMIT_MS = 10 * MINUTE;

/** The collector did not come back by itself. */
export class Stuck extends Error {}

async function waitFor<T>(
  what: string,
  limitMs: number,
  signal: AbortSignal,
  look: () => Promise<T | false>,
): Promise<T> {
  const giveUpAt = Date.now() + limitMs;
  while (Date.now() < giveUpAt) {
    signal.throwIfAborted();
    const found = await look().catch(() => false as const);
    if (found) return found;
    await sleep(POLL_MS);
  }
  throw new Stuck(`waited ${duration(limitMs)} in vain for ${what}`);
}

/** Waits until every worker is well, and tweets that X sent after this call have left every output. */
export async function recover(rig: Rig, doomed: Set<number>, signal: AbortSignal): Promise<Status> {
  const wait = <T>(what: string, look: () => Promise<T | false>): Promise<T> =>
    waitFor(what, RECOVERY_LIMIT_MS, signal, look);
  const statusWith = (what: string, holds: (status: Status) => boolean): Promise<Status> =>
    wait(what, () => rig.pipeline.status().then((status) => holds(status) && status));

  await wait('a connection to X', async () => (await rig.x.stats()).connected);
  const connectedAt = Date.now();
  const { at } = await statusWith('new tweets', ({ lastTweetAt = 0 }) => lastTweetAt > connectedAt);
  return statusWith(
    'well workers that deliver',
    (status) => crewIsWell(rig, status, doomed) && deliveredUntil(status, at),
  );
}

function crewIsWell({ crew }: Rig, { workers }: Status, doomed: Set<number>): boolean {
  const states = [...crew].map(({ id }) => {
    const worker = workers.find((candidate) => candidate.id === id);
    return worker?.pid && !doomed.has(worker.pid) && !worker.detail ? worker.state : 'down';
  });
  const well = ['streaming', 'standby', 'idle', 'working', 'watching'];
  const led = states.includes('streaming') && states.includes('watching');
  return led && states.every((state) => well.includes(state));
}

function deliveredUntil({ outputs }: Status, at: number): boolean {
  return outputs.every(({ state, waitingSince = Infinity }) => state === 'up' && waitingSince > at);
}

/** Stops the posting, and waits until the collector has nothing left to search or deliver. */
export async function drain({ x, pipeline }: Rig, signal: AbortSignal): Promise<void> {
  await x.setRate(0);
  // A keep-alive that comes this much later has no tweet behind it.
  const quietAt = Date.now() + SECOND;
  await waitFor('the last gap and the last tweet', FILLING_LIMIT_MS, signal, async () => {
    // In this order, each is sure to come after the work that the one before it may bring.
    const { workers } = await pipeline.status();
    const heard = workers.some(({ lastByteAt = 0, detail }) => lastByteAt > quietAt && !detail);
    const searched = (await withRedis(pipeline.config, readNewGaps)).length === 0;
    return heard && searched && (await pipeline.status()).backlog === 0;
  });
}
