import { UserError } from '@amba/common';

/** A time in which the source missed nothing. It counts once the lines before it are in Redis. */
export interface Coverage {
  from: number;
  until: number;
  /** True when the source has also sent again what was posted before `from`. */
  backfilled?: boolean;
}

/** What a source gives at one time. A keep-alive has no lines, and still extends the coverage. */
export interface Read {
  /** Whole messages, each on one line. None is empty. */
  lines: Buffer[];
  /** How many of the lines are tweets. */
  tweets: number;
  coverage?: Coverage;
  /** The connection ended in the middle of a line, which is left out. */
  cutLine?: boolean;
}

export interface Source {
  /**
   * Gives lines until the source ends or the signal is aborted, and then all that it still holds.
   * A live source gives a first read as soon as it is connected, and fails with a SourceError.
   * It may send again what was posted after `coveredUntil`.
   */
  read(signal: AbortSignal, coveredUntil?: number): AsyncIterable<Read>;
}

/** Puts the configured rules into effect at a live source. */
export interface RuleKeeper {
  /** Does nothing unless a check is due. Resolves with whether the source has gained rules. */
  sync(): Promise<boolean>;
  /** Makes a check due at once. */
  checkAgain(): void;
  /** Set while the source has no rules, so that connecting would only use up attempts. */
  readonly obstacle: Trouble | undefined;
  /** Why the configured rules are not in effect. */
  problem(streaming: boolean): string | undefined;
}

/** Every way in which a live source fails, and the fetcher's schedule of waits after it. */
export const SCHEDULES = {
  closed: 'dropped',
  silence: 'dropped',
  disconnect: 'dropped',
  suspended: 'dropped',
  network: 'network',
  server: 'http',
  provisioning: 'minute',
  'rate-limit': 'limit',
  'connection-limit': 'ghost',
  'no-rules': 'minute',
  'usage-cap': 'probe',
  credits: 'probe',
  unauthorized: 'probe',
  forbidden: 'probe',
  'invalid-request': 'probe',
} as const;

export type FailureKind = keyof typeof SCHEDULES;

/** Why the fetcher has no connection. Decisions use `kind`; the texts are for people. */
export interface Trouble {
  kind: FailureKind | 'budget' | 'queue-full';
  /** True when only a person or the calendar can end it. */
  blocking: boolean;
  cause: string;
  remedy: string;
}

/** A source refused, or could not be heard. */
export abstract class SourceError extends UserError {
  abstract readonly kind: FailureKind;
  /** When the source says that its rate limit resets. */
  abstract readonly resetAt?: number;
  abstract get trouble(): Trouble;
}
