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
   * It may send again what was posted after `coveredUntil`.
   */
  read(signal: AbortSignal, coveredUntil?: number): AsyncIterable<Read>;
}
