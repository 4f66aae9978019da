import type { Cell, Column } from '@amba/formats';

/** Turns pages of rows into the bytes of a file, and holds only a bounded number of rows. */
export type Encoder = (
  columns: Column[],
  pages: AsyncIterable<Cell[][]>,
  warn: (message: string) => void,
) => AsyncIterable<Buffer>;
