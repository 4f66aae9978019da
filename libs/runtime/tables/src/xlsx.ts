// The sheets' XML is written here, since the libraries for this format keep a sheet in memory or
// do not wait for a slow disk.
import { once } from 'node:events';
import { PassThrough, type Readable } from 'node:stream';
import { DAY, grouped } from '@amba/common';
import type { Cell, Column } from '@amba/formats';
import { ZipFile } from 'yazl';
import { SHEET_END, sheetStart, STYLE, workbookParts } from './xlsx-parts.ts';

/** Excel's limits. One row of a sheet is the header. */
const SHEET_ROWS = 1_048_576;
/** Past 4 GiB a part needs ZIP64, which Excel takes for damage in the form that yazl writes. */
const SHEET_BYTES = 4e9;
const CELL_CHARACTERS = 32_767;
/** Excel counts days from the end of 1899. */
const DAYS_TO_1970 = 25_569;

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
};
/** What XML cannot hold or would change, and text that looks like the escape for that. */
const UNSAFE = /[&<>]|_(?=x[\da-f]{4}_)|[^\t\n\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/giu;

export async function* encodeWorkbook(
  columns: Column[],
  pages: AsyncIterable<Cell[][]>,
  warn: (message: string) => void,
  sheetRows = SHEET_ROWS,
  sheetBytes = SHEET_BYTES,
): AsyncIterable<Buffer> {
  const zip = new ZipFile();
  const output = zip.outputStream as Readable;
  let cutCells = 0;
  const textCell = (text: string, style: number): string => {
    const fits = text.length <= CELL_CHARACTERS;
    if (!fits) cutCells++;
    const kept = fits ? text : `${text.slice(0, CELL_CHARACTERS - 1).replace(/\p{Cs}$/u, '')}…`;
    // An inline string is never taken for a formula or a number.
    return `<c t="inlineStr" s="${style}"><is><t xml:space="preserve">${escaped(kept)}</t></is></c>`;
  };
  const styles = columns.map(({ name }) => (/(^|[._])id$/.test(name) ? STYLE.id : STYLE.plain));
  const cellOf = (cell: Cell, at: number): string =>
    typeof cell === 'string' && cell !== '' ? textCell(cell, styles[at]!) : valueCell(cell);
  const header = `<row>${columns.map(({ name }) => textCell(name, STYLE.header)).join('')}</row>`;

  async function writeSheets(): Promise<void> {
    let [sheets, rows, bytes] = [0, 1, 0];
    let sheet = addSheet();
    function addSheet(): PassThrough {
      const stream = new PassThrough();
      zip.addReadStream(stream, `xl/worksheets/sheet${++sheets}.xml`, {
        compressionLevel: 3,
      });
      stream.write(sheetStart(columns) + header);
      return stream;
    }
    for await (const page of pages) {
      let xml = '';
      for (const row of page) {
        if (rows++ === sheetRows || bytes > sheetBytes) {
          sheet.end(xml + SHEET_END);
          [sheet, xml, rows, bytes] = [addSheet(), '', 2, 0];
        }
        xml += `<row>${row.map(cellOf).join('')}</row>`;
      }
      const written = Buffer.from(xml);
      bytes += written.length;
      if (!sheet.write(written)) await once(sheet, 'drain');
    }
    sheet.end(SHEET_END);
    for (const [name, xml] of workbookParts(sheets)) zip.addBuffer(Buffer.from(xml), name);
    zip.end();
  }

  writeSheets().catch((error: Error) => output.destroy(error));
  yield* output as AsyncIterable<Buffer>;
  if (cutCells > 0) {
    warn(
      `Cells cut at Excel's limit of ${grouped(CELL_CHARACTERS)} characters: ${grouped(cutCells)}. CSV and Parquet keep them whole.`,
    );
  }
}

function valueCell(cell: Cell): string {
  if (typeof cell === 'number') return `<c><v>${cell}</v></c>`;
  if (typeof cell === 'boolean') return `<c t="b"><v>${Number(cell)}</v></c>`;
  if (!(cell instanceof Date)) return '<c/>';
  return `<c s="${STYLE.time}"><v>${cell.getTime() / DAY + DAYS_TO_1970}</v></c>`;
}

function escaped(text: string): string {
  return text.replace(
    UNSAFE,
    (found) =>
      ENTITIES[found] ?? `_x${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );
}
