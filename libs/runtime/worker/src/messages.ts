import type { Config } from '@amba/config';

/** What a supervisor sends to a new process. */
export interface Assignment {
  id: string;
  config: Config;
  /** The last memo of the process before this one. */
  memo?: unknown;
}

/** What a process sends to its supervisor: state for its successor, or why it is about to exit. */
export type Message = { memo: unknown } | { fatal: string };
