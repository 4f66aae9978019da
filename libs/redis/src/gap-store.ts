import { MINUTE } from '@amba/common';
import type { GapStore } from '@amba/gaps';
import type { Connection } from './connection.ts';
import { append } from './entries.ts';
import { readGaps, saveGap } from './gaps.ts';
import { lease } from './leases.ts';
import { readReceived } from './received.ts';
import { waitForRoom } from './snapshot.ts';

/** `holder` names whoever fills the gaps. */
export function gapStore(redis: Connection, holder: string): GapStore {
  return {
    ...redis.bind({ readGaps, saveGap, readReceived, append, waitForRoom }),
    now: redis.now,
    leaseOf: (gapId) => lease(redis, `gap:${gapId}`, holder, MINUTE),
  };
}
