import { MINUTE } from '@amba/common';
import type { GapStore } from '@amba/gaps';
import type { Bound, Connection } from './connection.ts';
import { append } from './entries.ts';
import { addGap, noteCause, readCoveredUntil, readGaps, readNewGaps, saveGap } from './gaps.ts';
import { lease } from './leases.ts';
import { readReceived } from './received.ts';
import { addSample, readSamples } from './samples.ts';
import { observe, waitForRoom } from './snapshot.ts';
import { forgetWorkers, orderRestart } from './workers.ts';

const INTAKE = { append, noteCause, readCoveredUntil, readReceived, waitForRoom };
const GAPS = { addGap, readGaps, readNewGaps, saveGap };
const WATCHING = { observe, orderRestart, forgetWorkers, addSample, readSamples };

/** Redis as the workers' loops see it. Each loop's port names the few functions that it uses. */
export function store(redis: Connection): Bound<typeof INTAKE & typeof GAPS & typeof WATCHING> {
  return redis.bind({ ...INTAKE, ...GAPS, ...WATCHING });
}

/** `holder` names whoever fills the gaps. */
export function gapStore(redis: Connection, holder: string): GapStore {
  const leaseOf: GapStore['leaseOf'] = (gapId) => lease(redis, `gap:${gapId}`, holder, MINUTE);
  return { ...store(redis), now: redis.now, leaseOf };
}
