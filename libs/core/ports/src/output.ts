import type { Pieces } from '@amba/common';
import type { ZodType } from 'zod';

/** The collection's name among the outputs. No output of a user's can have it. */
export const COLLECTION = '(collection)';

export interface OutputRecord {
  /** The tweet's id. */
  readonly key: string;
  readonly value: Pieces;
}

/** What is about to be written. It is kept in Redis first, so that another parser can finish it. */
export interface Intent<Place = unknown> {
  /** Where the records go, as JSON that only this kind of output understands. */
  readonly place: Place;
  readonly keys: readonly string[];
}

/** What came of an intent. A key in neither list was not stored, and needs a new plan. */
export interface Written {
  readonly stored: readonly string[];
  /** Records that the destination will never take. An outage is not a refusal. */
  readonly refused: readonly { key: string; reason: string }[];
}

export interface DestinationState {
  /** The same for every parser. A tweet is a repeat only where this name has had it. */
  readonly name: string;
  /** Why a fault can repeat records here. Absent while each is stored exactly once. */
  readonly atLeastOnce?: string;
}

/** Stores records in one destination exactly once, one call at a time. See docs/exactly-once.md. */
export interface Output<Place = unknown> {
  /** Call at the start and every few seconds between writes. Rejects while writing cannot work. */
  maintain(): Promise<DestinationState>;
  /**
   * A place for the next records, and how many bytes by `roomFor` should go there. A place that is
   * not written by the next `plan` or `maintain` is given up, and never used for other records.
   */
  plan(): Promise<{ place: Place; maxBytes: number }>;
  /**
   * Carries out an intent of this parser or another, and stores nothing that an earlier attempt
   * stored. `records` follow the intent's keys, but a changed format may have left some out.
   * After a rejection, call it again. "held" means that only the intent's own parser, which still
   * runs, can finish it for now.
   */
  write(intent: Intent<Place>, records: readonly OutputRecord[]): Promise<Written | 'held'>;
  /** Returns within a second, and gives up a write in flight. */
  close(): Promise<void>;
}

export interface OutputContext {
  /** The first line of each file, for a format that has one. */
  readonly header?: string;
  /** How long the destination may take over one request. */
  readonly timeoutMs: number;
  /** Hears of each request and its time limit, so that a slow answer is not taken for a stall. */
  readonly onRequest?: (limitMs: number) => void;
}

/** What `doctor` prints. A check that fails throws, with the cause and the fix. */
export type Finding = { ok: string } | { note: string };

/** Takes what an output has written out of its way, and deletes nothing. */
export interface SetAside {
  readonly folder: string;
  /** May be called again, for what has been written since. It is quick, and syncs nothing. */
  move(): Promise<void>;
  sync(): Promise<void>;
}

export interface Follower {
  readonly fromBeginning: boolean;
  readonly signal: AbortSignal;
  readonly onRecord: (value: Buffer) => void | Promise<void>;
  /** Called once, when every record written from then on is sure to be seen. */
  readonly onReady?: () => void;
  /** Called if the destination cannot be reached at the start. It is then waited for. */
  readonly onWait?: (cause: unknown) => void;
}

/**
 * One kind of destination. Every command loads this description, so its functions import the code
 * that they need only when they are called.
 */
export interface OutputKind<Settings, Context extends OutputContext = OutputContext> {
  /** A setting named `path` starts at the settings file's folder, and belongs to one output. */
  readonly settings: ZodType<Settings>;
  /** Touches nothing yet. */
  open(settings: Settings, context: Context): Promise<Output>;
  /** Finds out whether writing would work, and changes nothing. */
  check(settings: Settings, context: Context): Promise<Finding>;
  /** The same `at` gives the same folder. Absent where records cannot be taken back. */
  setAside?(settings: Settings, at: number): Promise<SetAside>;
  /** Reads records until the signal is aborted. Absent where they cannot be read from any host. */
  follow?(settings: Settings, context: Context, follower: Follower): Promise<void>;
}
