import { MINUTE, sleep, UserError } from '@amba/common';
import type { OutputStatus, Status } from '@amba/health';
import type { SetAside } from '@amba/ports';

/** What a running pipeline's status says of its outputs. */
export type Look = () => Promise<Pick<Status, 'at' | 'outputs' | 'collection'>>;

const PATIENCE_MS = MINUTE;
const PAUSE_MS = 20;

/**
 * Sets an output's files aside at a moment when its parsers write nothing, and gives the instant that
 * parts the stream there: a replay brings what was queued by then, and the parsers all the rest.
 */
export async function setAsideBetweenWrites(
  name: string,
  files: Pick<SetAside, 'move'>,
  look: Look,
): Promise<number> {
  async function state(): Promise<{ at: number } & Partial<OutputStatus>> {
    const { at, outputs } = await look();
    return { at, ...outputs.find((output) => output.name === name) };
  }
  return patiently(`The parsers never paused in writing to ${name}`, async () => {
    const before = await state();
    if (before.state === 'up' && before.backlog) return undefined;
    await files.move();
    // An entry from the millisecond of the first look must not escape the second.
    await sleep(2);
    const after = await state();
    if (after.delivered !== before.delivered) return undefined;
    if (before.waitingSince !== undefined) return before.waitingSince - 1;
    return after.waitingSince === undefined ? before.at : undefined;
  });
}

/** Waits until the collection has what was queued by that instant, unless no parser serves it. */
export async function awaitCollection(queuedBy: number, look: Look): Promise<void> {
  await patiently('The collection is behind the other outputs', async () => {
    const { state, waitingSince = Infinity } = (await look()).collection ?? {};
    return state === 'unserved' || waitingSince > queuedBy ? true : undefined;
  });
}

async function patiently<T>(obstacle: string, attempt: () => Promise<T | undefined>): Promise<T> {
  for (const giveUpAt = performance.now() + PATIENCE_MS; performance.now() < giveUpAt;) {
    const result = await attempt();
    if (result !== undefined) return result;
    await sleep(PAUSE_MS);
  }
  throw new UserError(`${obstacle}. See "amba-twitter status", and run the same command again.`);
}
