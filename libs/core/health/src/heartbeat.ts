import type { Trouble } from '@amba/ports';
import type { RulesReport } from '@amba/rules';
import type { DeletionProblems } from './deletion-problems.ts';
import type { Disk } from './disk.ts';

export const ROLES = ['fetcher', 'parser', 'monitor'] as const;
export type Role = (typeof ROLES)[number];

export interface Restart {
  at: number;
  kind: 'crash' | 'stall' | 'quiet' | 'operator';
  reason: string;
}

export type WorkerRestart = Restart & { id: string };

/** What a supervisor says of one worker. The id stays the same from one process to the next. */
export interface WorkerRecord {
  id: string;
  role: Role;
  host: string;
  /** Null between two processes. */
  pid: number | null;
  createdAt: number;
  startedAt: number;
  restarts: number;
  /** The latest restarts, oldest first. */
  history: Restart[];
  /** Why this process runs on an earlier configuration. */
  configProblem?: string;
  /** Its supervisor's key among the pipeline's members, and digests of this process's settings. */
  settings?: { member: string; sections: Record<string, string>; flags: string };
  /** Why its supervisor's log cannot be written. */
  logProblem?: string;
  beatAt: number;
}

export interface OutputReport {
  /** When this parser last finished a batch, or found nothing to take. */
  progressAt: number;
  failure?: { since: number; message: string };
  /** Why a fault can repeat records. Absent while each is delivered exactly once. */
  atLeastOnce?: string;
}

/** What a worker is doing, in its own words. */
export interface Activity {
  state:
    | 'starting'
    | 'stopping'
    | 'standby'
    | 'connecting'
    | 'streaming'
    | 'backing-off'
    | 'blocked'
    | 'paused'
    | 'idle'
    | 'working'
    | 'waiting'
    | 'watching';
  trouble?: Trouble;
  /** Since when no connection to X has lasted. */
  failingSince?: number;
  retryAt?: number;
  lastByteAt?: number;
  /** Since when the fetcher has been connected, but for brief reconnections. */
  listeningSince?: number;
  /** Lines that the fetcher holds in memory because Redis does not take them. */
  holding?: { bytes: number; full: boolean; reason: string };
  /** Configured rules that X would not take. */
  rulesProblem?: string;
  rules?: RulesReport;
  outputs?: Record<string, OutputReport>;
  /** Why the monitor cannot read X's usage, or send its alerts. */
  usageProblem?: string;
  alertsProblem?: string;
  /** The collection's disk, as a monitor sees it. */
  disk?: Disk;
  deletions?: DeletionProblems;
}

/** A worker's heartbeat. */
export interface Heartbeat extends Activity {
  id: string;
  pid: number;
  /** Absent in release 1.0.0. */
  version?: string;
  beatAt: number;
  /** One of its loops has taken longer over a step than it said that it would. */
  stuck?: boolean;
  /** Why its log cannot be written. */
  logProblem?: string;
}

export interface Order extends Omit<Restart, 'at'> {
  /** Only this process is meant, so a late or second order does nothing. */
  pid: number | null;
}
