// What passes between us and the process that runs a user's module.

/** A batch of stream lines, or word that none will follow. */
export type Request = Uint8Array[] | 'end';

/**
 * The process answers on a pipe of its own, a line at a time and without buffering. So nothing is
 * lost when it dies, and the first tweet without an answer is the one that it had in hand.
 */
export const REPLY_FD = 4;

/** Starts a line that is a record. Records hold no line break, and are spared a trip through JSON. */
export const RECORD_MARK = '=';

/** Any other line, as JSON. */
export type Reply =
  | { kind: 'skip' }
  | { kind: 'failure'; reason: string }
  /** Node has started, and the module's own time begins. */
  | { kind: 'loading' }
  /** The module is loaded, or the batch is finished. */
  | { kind: 'ready' }
  /** Why the process is about to end. */
  | { kind: 'ending'; reason: string }
  /** Something that a call left running has failed. `call` counts from the process's first. */
  | { kind: 'late'; reason: string; call: number; tweetId: string; line: string };
