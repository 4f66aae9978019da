import { megabytes, UserError } from '@amba/common';
import type { JsonObject } from '@amba/tweets';
import Papa from 'papaparse';
import type { ArchiveFormat } from './formats/format.ts';
import { ID_NAMES } from './formats/values.ts';
import type { Frame, Framer } from './framer.ts';

const SEPARATORS = [', ', '; ', ',', ';', '\t', '|'];
/** A title or Excel's `sep=;` may stand above the header. */
const LINES_SEARCHED = 20;
const BLANK = /^[\s,;]*$/;
const MAX_ROW_CHARACTERS = 4 * 1024 * 1024;

/** Excel keeps 15 digits of a number, and writes it as 1.59067E+18 or with zeros for the rest. */
const FLOAT = /^(\d([.,]\d+)?e\+?\d+|\d{16,}[.,]0+)$/i;
const ZEROED = /^\d{15}0+$/;
const ROUNDED =
  'the ids have been rounded, as Excel does, and their last digits are gone: use the original file, or import its id columns as text';

export interface TableLayout {
  readonly format: ArchiveFormat;
  readonly columns: string[];
  readonly delimiter: string;
  readonly newline: '\n' | '\r';
  /** How many lines stand above the header. */
  readonly titleLines: number;
}

/** Looks for the header of a table that one of the formats knows. */
export function findTable(head: string, formats: ArchiveFormat[]): TableLayout | undefined {
  const newline = /^[^\n]*\r(?!\n)/.test(head) ? '\r' : '\n';
  for (const [titleLines, line] of head.split(newline, LINES_SEARCHED).entries()) {
    for (const delimiter of SEPARATORS) {
      const columns = namesIn(Papa.parse<string[]>(line, { delimiter }).data[0] ?? []);
      const format = formats.find((each) => each.recognisesHeader?.(columns));
      if (format) return { format, columns, delimiter, newline, titleLines };
    }
  }
  return undefined;
}

function namesIn(header: string[]): string[] {
  return header.map((cell) =>
    cell
      .trim()
      .replace(/^"(.*)"$/, '$1')
      .toLowerCase(),
  );
}

/** Gives each row as an object of its cells. An empty one is undefined. */
export class TableFramer implements Framer {
  private readonly decoder = new TextDecoder('utf-8', { fatal: true });
  private readonly idColumn: number;
  /** Rows that are copies of one object share its layout, which makes them quick to fill and read. */
  private readonly blankRow: JsonObject;
  private readonly width: number;
  private rest = '';
  private rowNumber = 0;
  private idsAreWhole = false;

  constructor(private readonly layout: TableLayout) {
    const { columns } = layout;
    this.idColumn = columns.indexOf(ID_NAMES.find((name) => columns.includes(name)) ?? 'id');
    this.blankRow = Object.fromEntries(columns.filter(Boolean).map((name) => [name, undefined]));
    this.width = columns.findLastIndex(Boolean) + 1;
  }

  push(chunk: Buffer): Frame[] {
    if (this.rest.length > MAX_ROW_CHARACTERS) {
      const limit = megabytes(MAX_ROW_CHARACTERS);
      throw new UserError(`row ${this.rowNumber + 1} is over ${limit}: is a quote not closed?`);
    }
    return this.parse(chunk);
  }

  end(): Frame[] {
    return this.parse(undefined);
  }

  private parse(chunk: Buffer | undefined): Frame[] {
    const { delimiter, newline } = this.layout;
    const text = this.rest + this.decode(chunk);
    const parser = new Papa.Parser({ delimiter, newline });
    const { data, errors, meta } = parser.parse(text, 0, !!chunk) as Papa.ParseResult<string[]>;
    this.rest = text.slice(meta.cursor);
    this.checkIds(data);
    const misquoted = new Set(errors.map(({ row }) => row));
    return data
      .map((cells, row) => this.frameOf(cells, misquoted.has(row)))
      .filter((frame) => frame !== undefined);
  }

  private decode(chunk: Buffer | undefined): string {
    try {
      return this.decoder.decode(chunk, { stream: !!chunk });
    } catch {
      throw new UserError('not UTF-8: save the table as CSV UTF-8');
    }
  }

  /** A true id may end in zeros, so only many of them together show that a table was rounded. */
  private checkIds(rows: string[][]): void {
    if (this.idsAreWhole) return;
    const ids = rows.map((cells) => cells[this.idColumn]?.trim() ?? '');
    const long = ids.filter((id) => /^\d{16}/.test(id) || FLOAT.test(id));
    this.idsAreWhole = long.some((id) => !ZEROED.test(id) && !FLOAT.test(id));
    if (long.length > 0 && !this.idsAreWhole) throw new UserError(ROUNDED);
  }

  private frameOf(cells: string[], misquoted: boolean): Frame | undefined {
    const { columns, titleLines } = this.layout;
    const lineNumber = ++this.rowNumber;
    const id = cells[this.idColumn]?.trim() ?? '';
    // The header comes again where tables were joined.
    const isHeader = lineNumber <= titleLines + 1 || id.toLowerCase() === columns[this.idColumn];
    if (isHeader || (BLANK.test(id) && BLANK.test(cells.join('')))) return;
    if (misquoted) return { lineNumber, problem: 'the row is cut off, or has a stray quote' };
    if (FLOAT.test(id)) return { lineNumber, problem: ROUNDED };
    if (cells.length < this.width || cells.slice(columns.length).join('').trim()) {
      return { lineNumber, problem: `the row has ${cells.length} cells, not ${columns.length}` };
    }
    cells.push(cells.pop()!.replace(/\r$/, ''));
    // A slice of the chunk's text would keep all of it in memory while the id is remembered.
    cells[this.idColumn] = Buffer.from(id).toString();
    const value = { ...this.blankRow };
    for (let at = 0; at < columns.length; at++) {
      if (cells[at] && columns[at]) value[columns[at]!] = cells[at];
    }
    return { lineNumber, value };
  }
}
