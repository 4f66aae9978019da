import type { Notice } from '@amba/tweets';

/** Is told what one file holds besides its tweets. A table's line numbers are those of its rows. */
export interface Findings {
  progress(bytes: number): void;
  /** A tweet was read in this format. */
  tweet(format: string, hasAuthor: boolean): void;
  /** A tweet lost the value of this field, which had the wrong type. */
  dropped(field: string): void;
  notice(notice: Notice): void;
  /** A record, or without a line number a whole file, has a shape that no format knows. */
  unknown(description: string, lineNumber?: number): void;
  /** A file in a folder or container is neither JSON nor a table. */
  otherFile(): void;
  /** Without a line number, the problem is with the file as a whole. */
  problem(reason: string, lineNumber?: number): void;
}
