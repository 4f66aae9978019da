import type { Coverage } from './source.ts';

/** How lines came. Only `live` ones count for the monitor; `live` and `search` ones are paid for. */
export type Origin = 'live' | 'search' | 'import' | 'replay';

/** Lines that arrived together, exactly as they arrived. */
export interface Arrival {
  lines: Buffer[];
  origin: Origin;
  receivedAt: number;
}

/** One write to the Redis stream, and all that is recorded with it. */
export interface Intake {
  arrivals: Arrival[];
  /** How many of the lines are tweets that X bills. */
  paid?: number;
  cutLines?: number;
  /** Names the write, so that its tweets are counted once if it is repeated after a lost answer. */
  write?: { writer: string; number: number };
  lastTweetAt?: number;
  coverage?: Coverage;
}

export interface Entry extends Arrival {
  id: string;
  /** Set when the lines are meant for one output alone. */
  output?: string;
  /** The id of the dead letter that its one line is a copy of. */
  letter?: string;
  /** Why the entry cannot be read. Its one line then holds whatever it did contain. */
  fault?: string;
}

/** A line that could not become a record, kept with its bytes. */
export interface DeadLetter {
  id: string;
  reason: string;
  receivedAt: number;
  /** The output that could not take it. Absent when the line itself is broken. */
  output?: string;
  line: Buffer;
}

/** A JSON value that one worker owns and that outlives its process. */
export interface Document<T> {
  read(): Promise<T | undefined>;
  save(value: T): Promise<void>;
}

/** The right to be the only one at a job. It runs out unless it is renewed. */
export interface Lease {
  readonly lengthMs: number;
  /** Takes or renews it. False when another holds it. */
  hold(): Promise<boolean>;
  release(): Promise<void>;
}
