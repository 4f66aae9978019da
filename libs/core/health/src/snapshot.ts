import type { Gap } from '@amba/gaps';
import type { Received, UsageReading } from '@amba/spending';
import type { Heartbeat, WorkerRecord, WorkerRestart } from './heartbeat.ts';

export interface OutputState {
  name: string;
  /** Lines that this output has yet to finish. */
  backlog: number;
  /** When the oldest of them reached Redis. */
  waitingSince?: number;
  /** `delivered`, `repeats`, `skipped`, `lost`, `rule:<tag>`, `notice:<kind>`, and latest values. */
  counts: Record<string, number>;
}

/** The whole pipeline at one instant of Redis's clock. */
export interface Snapshot {
  at: number;
  /** When this Redis was first used. A change means that it lost its data. */
  createdAt: number;
  /** Counts the active monitor's looks. A fall means that Redis went back to an earlier state. */
  looks: number;
  workers: WorkerRecord[];
  heartbeats: Heartbeat[];
  /** The ids of workers whose records cannot be read. */
  corrupt: string[];
  outputs: OutputState[];
  /** The largest backlog of any output, or all lines while no parser has ever run. */
  backlog: number;
  received: Received;
  lastTweetAt?: number;
  cutLines: number;
  deadLetters: number;
  coverage: { until?: number; cause?: string };
  gapCount: number;
  recentGaps: Gap[];
  retired?: { name: string; at: number; undelivered: number };
}

/** Nothing of this is known to a login that may not use INFO. */
export interface ServerInfo {
  version?: string;
  usedBytes?: number;
  /** `maxmemory`, or the machine's memory where that is not set; 0 when neither is known. */
  limitBytes: number;
  evictionPolicy?: string;
  appendOnly?: boolean;
}

/** Everything that health is judged from. */
export interface Observation {
  snapshot: Snapshot;
  server: ServerInfo;
  usage?: UsageReading;
  /** The latest samples, oldest first. */
  samples?: Sample[];
  /** The restarts of workers that are gone. */
  pastRestarts?: WorkerRestart[];
}

/** One point of the status page's chart. `received` and `delivered` are running totals. */
export interface Sample {
  at: number;
  /** Absent in the samples of release 1.0.0. */
  received?: number;
  delivered: number;
  backlog: number;
}
