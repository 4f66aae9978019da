import type { Entry } from '@amba/ports';
import type { Connection } from './connection.ts';
import { decodeEntry } from './entries.ts';
import { KEYS } from './keys.ts';

/** The next few entries after this one, without taking them. */
export async function lookAhead(redis: Connection, afterId: string): Promise<Entry[]> {
  const entries = await redis.run((client) =>
    client.xrangeBuffer(KEYS.lines, `(${afterId}`, '+', 'COUNT', 100),
  );
  return entries.map(decodeEntry);
}
