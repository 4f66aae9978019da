import { MINUTE } from '@amba/common';
import type { GapStore } from '@amba/gaps';
import type { Connection } from './connection.ts';
import { append } from './entries.ts';
import {
  addGap,
  addLossGap,
  noteCause,
  readCoverage,
  readGaps,
  readNewGaps,
  saveGap,
} from './gaps.ts';
import { lease } from './leases.ts';
import { raiseReceived, readReceived } from './received.ts';
import { readRemembered } from './remembered.ts';
import { waitForRoom } from './room.ts';
import { RuleBookReader } from './rules.ts';
import { addSample, readSamples } from './samples.ts';
import { countLook, observe } from './snapshot.ts';
import { forgetWorkers, orderRestart } from './workers.ts';

const INTAKE = { append, noteCause, readCoverage, readReceived, waitForRoom };
const GAPS = { addGap, addLossGap, readGaps, readNewGaps, saveGap, readRemembered };
const WATCHING = {
  observe,
  countLook,
  raiseReceived,
  orderRestart,
  forgetWorkers,
  addSample,
  readSamples,
};
const ALL = { ...INTAKE, ...GAPS, ...WATCHING };

type Bound<Call> = Call extends (redis: Connection, ...rest: infer Rest) => infer Result
  ? (...rest: Rest) => Result
  : never;
export type Store = { [Name in keyof typeof ALL]: Bound<(typeof ALL)[Name]> };

/** Those functions on one connection. Each loop's port names the few that it uses. */
export function store(redis: Connection): Store {
  const calls = Object.entries<(redis: Connection, ...rest: never[]) => unknown>(ALL);
  return Object.fromEntries(calls.map(([name, call]) => [name, call.bind(null, redis)])) as Store;
}

/** `holder` names whoever fills the gaps. Gaps are on the source's clock, which `now` reads. */
export function gapStore(redis: Connection, holder: string, now: () => number): GapStore {
  const leaseOf: GapStore['leaseOf'] = (gapId) => lease(redis, `gap:${gapId}`, holder, MINUTE);
  const readRuleBook: GapStore['readRuleBook'] = () => new RuleBookReader(redis).read();
  return { ...store(redis), now, leaseOf, readRuleBook };
}
