import { megabytes, UserError } from '@amba/common';
import { judgeRecord, layoutOf, type Columns, type Knowledge, type Layout } from '@amba/deletions';

const [LF, CR, QUOTE] = [0x0a, 0x0d, 0x22];
const BOM = Buffer.from('\ufeff');
const MAX_RECORD_BYTES = 64 * 2 ** 20;

export type Counts = Record<'kept' | 'removed' | 'changed' | 'unreadable', number>;

/** One pass over the bytes of an output file. Every record that stays is passed on as it is. */
export class DeletionFilter {
  readonly counts: Counts = { kept: 0, removed: 0, changed: 0, unreadable: 0 };
  private layout?: Layout;

  constructor(
    private readonly known: Knowledge,
    private readonly columns?: Columns,
  ) {}

  async *filter(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let held: Buffer[] = [];
    let heldBytes = 0;
    let isQuoted = false;
    for await (const chunk of chunks) {
      const passed: Buffer[] = [];
      for (let start = 0; start < chunk.length;) {
        const piece = chunk.subarray(start, chunk.indexOf(LF, start) + 1 || undefined);
        start += piece.length;
        held.push(piece);
        if ((heldBytes += piece.length) > MAX_RECORD_BYTES) {
          throw new UserError(`it has a record of over ${megabytes(MAX_RECORD_BYTES)}`);
        }
        if (this.layout?.format === 'csv' && hasOddQuotes(piece)) isQuoted = !isQuoted;
        if (piece.at(-1) !== LF || isQuoted) continue;
        passed.push(...this.pass(Buffer.concat(held)));
        [held, heldBytes] = [[], 0];
      }
      yield Buffer.concat(passed);
    }
    yield Buffer.concat(this.pass(Buffer.concat(held)));
  }

  private pass(whole: Buffer): Buffer[] {
    const start = whole.subarray(0, BOM.length).equals(BOM) ? BOM.length : 0;
    let end = whole.length;
    while (whole[end - 1] === LF || whole[end - 1] === CR) end--;
    const record = whole.subarray(start, end);
    if (record.length === 0) return [whole];
    if (!this.layout) {
      // Otherwise all of such a file would pass for its header, or for its first record.
      if (record.includes(CR)) throw new UserError('its lines end in neither LF nor CRLF');
      this.layout = layoutOf(record.toString(), this.columns);
      if (this.layout.format === 'csv') return [whole];
    }
    const verdict = judgeRecord(record, this.layout, this.known);
    this.counts[typeof verdict === 'string' ? verdict : 'changed']++;
    if (verdict === 'removed') return [whole.subarray(0, start)];
    if (typeof verdict === 'string') return [whole];
    return [whole.subarray(0, start), Buffer.from(verdict.changed), whole.subarray(end)];
  }
}

function hasOddQuotes(bytes: Buffer): boolean {
  let isOdd = false;
  for (let at = bytes.indexOf(QUOTE); at !== -1; at = bytes.indexOf(QUOTE, at + 1)) isOdd = !isOdd;
  return isOdd;
}
