import type { Pieces } from '@amba/common';

export interface SinkRecord {
  readonly key: string;
  readonly value: Pieces;
}

/** A record that the sink will never take. An outage is not a refusal. */
export interface Refusal {
  readonly index: number;
  readonly reason: string;
}

export interface Sink {
  /** Call at the start and every few seconds between writes. Rejects while the sink is unusable. */
  maintain(): Promise<void>;
  /**
   * Resolves once every record is durable or refused. After a rejection, pass the same array
   * again: what was confirmed is not written twice.
   */
  write(records: readonly SinkRecord[]): Promise<Refusal[]>;
  /** Returns within a second, and gives up a write in flight. */
  close(): Promise<void>;
}
