import type { StoredTweet } from '@amba/collection';
import { roomFor, SECOND, sleep } from '@amba/common';
import type { Format } from '@amba/formats';
import type { Intent, Output, OutputRecord } from '@amba/ports';
import { recordsOf, type Outcomes } from '../write-tweets.ts';

/** Every selected tweet up to the position `after` is dealt with, except those in `open`. */
export interface Cursor {
  after: number;
  open: string[];
  /** Some of the open tweets, which may or may not have been written. */
  intent?: Intent;
  outcomes: Outcomes;
}

export interface DeliveryPorts {
  output: Pick<Output, 'plan' | 'write'>;
  format: Format;
  pagesAfter(position: number): Iterable<StoredTweet[]>;
  /** Nothing for a tweet that has left the collection since. */
  find(id: string): StoredTweet | undefined;
  /** Durable on return. */
  save(cursor: Cursor): void;
  warn(message: string): void;
  signal: AbortSignal;
}

/**
 * Writes each tweet after the cursor exactly once, as a parser does: the intent is saved before each
 * write, and the next run carries out that very intent first. False if the signal stopped it.
 */
export async function deliver(cursor: Cursor, ports: DeliveryPorts): Promise<boolean> {
  const { format, output, signal } = ports;

  /** Gives the records that are still open afterwards. */
  async function write(intent: Intent, open: OutputRecord[]): Promise<OutputRecord[]> {
    const keys = new Set(intent.keys);
    const written = await output.write(
      intent,
      open.filter(({ key }) => keys.has(key)),
    );
    if (written === 'held') {
      signal.throwIfAborted();
      return sleep(SECOND / 10).then(() => write(intent, open));
    }
    for (const { key, reason } of written.refused) ports.warn(`tweet ${key}: ${reason}`);
    cursor.outcomes.written += written.stored.length;
    cursor.outcomes.failed += written.refused.length;
    const ended = new Set([...written.stored, ...written.refused.map(({ key }) => key)]);
    return open.filter(({ key }) => !ended.has(key));
  }

  async function writeAll(records: OutputRecord[]): Promise<void> {
    for (let open = records; open.length > 0;) {
      const { place, maxBytes } = await output.plan();
      let bytes = 0;
      const some = open.filter(
        ({ value }, at) => (bytes += roomFor(value)) <= maxBytes || at === 0,
      );
      const intent = { place, keys: some.map(({ key }) => key) };
      ports.save({ ...cursor, open: open.map(({ key }) => key), intent });
      open = await write(intent, open);
    }
  }

  if (cursor.intent) {
    const tweets = cursor.open.flatMap((id) => ports.find(id) ?? []);
    await writeAll(await write(cursor.intent, await recordsOf(tweets, format, cursor.outcomes)));
  }
  for (const tweets of ports.pagesAfter(cursor.after)) {
    if (signal.aborted) {
      ports.save({ ...cursor, open: [], intent: undefined });
      return false;
    }
    cursor.after = tweets.at(-1)!.position;
    await writeAll(await recordsOf(tweets, format, cursor.outcomes));
  }
  return true;
}
