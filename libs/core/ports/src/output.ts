import type { Pieces } from '@amba/common';
import type { ZodType } from 'zod';

export interface OutputRecord {
  /** The tweet's id. */
  readonly key: string;
  readonly value: Pieces;
}

/** A record that the destination will never take. An outage is not a refusal. */
export interface Refusal {
  readonly index: number;
  readonly reason: string;
}

/** Writes records to one destination, one call at a time. */
export interface Output {
  /** Call at the start and every few seconds between writes. Rejects while writing cannot work. */
  maintain(): Promise<void>;
  /**
   * Resolves once every record is durable or refused. After a rejection, pass the same array
   * again: what was confirmed is not written twice.
   */
  write(records: readonly OutputRecord[]): Promise<Refusal[]>;
  /** Returns within a second, and gives up a write in flight. */
  close(): Promise<void>;
}

export interface OutputContext {
  /** The first line of each file, for a format that has one. */
  readonly header?: string;
  /** How long the destination may take over one request. */
  readonly timeoutMs: number;
}

/** What `doctor` prints. A check that fails throws, with the cause and the fix. */
export type Finding = { ok: string } | { note: string };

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
  /** Reads records until the signal is aborted. Absent where they cannot be read from any host. */
  follow?(settings: Settings, context: Context, follower: Follower): Promise<void>;
}
