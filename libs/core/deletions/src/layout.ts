import { UserError } from '@amba/common';
import type { FieldSettings } from '@amba/formats';

export type Columns = Pick<FieldSettings, 'fields' | 'delimiter'>;

/** How a file's records are written. A CSV file's first record is its header. */
export type Layout = { format: 'json' } | ({ format: 'csv' | 'text' } & Columns);

/** The fields that tell which tweet a record is of. */
const ID_FIELDS = ['id', 'data.id', 'url', 'data'];

export const noIds = (reason: string): UserError =>
  new UserError(`it has no tweet ids to go by: ${reason}`);

/** From a file's first line. A text file has no header, so its `columns` must be known otherwise. */
export function layoutOf(line: string, columns?: Columns): Layout {
  const hasId = ({ fields }: Columns): boolean => fields.some((name) => ID_FIELDS.includes(name));
  const delimiter = /[^\w."]/u.exec(line)?.[0] ?? ',';
  const header = { delimiter, fields: line.replaceAll('"', '').split(delimiter) };
  const isHeader = header.fields.every((name) => /^[a-z_][\w.]*$/i.test(name));
  if (isHeader && hasId(header)) return { format: 'csv', ...header };
  if (line.startsWith('{') && !(columns && line.includes(`}${columns.delimiter}`))) {
    return { format: 'json' };
  }
  if (columns && hasId(columns)) return { format: 'text', ...columns };
  if (columns) throw noIds('its fields have neither id nor url');
  if (/^\d+$/.test(line)) return { format: 'text', fields: ['id'], delimiter: '|' };
  throw noIds(
    'it is not JSON lines, a list of ids, or CSV with an id or url column. For a text file, name its columns with --fields',
  );
}

/** A record's cells as they are written, or nothing if it has not one for each field. */
export function cellsOf(record: string, layout: Layout & Columns): string[] | undefined {
  const cells: string[] = [];
  let isQuoted = false;
  for (const piece of record.split(layout.delimiter)) {
    cells.push(isQuoted ? cells.pop() + layout.delimiter + piece : piece);
    if (layout.format === 'csv' && piece.split('"').length % 2 === 0) isQuoted = !isQuoted;
  }
  return cells.length === layout.fields.length ? cells : undefined;
}

/** What a cell holds: a list, an object or text. */
export function valueIn(cell: string, format: 'csv' | 'text'): unknown {
  try {
    const text =
      format === 'csv'
        ? cell.replace(/^"(.*)"$/s, '$1').replaceAll('""', '"')
        : (JSON.parse(`"${cell.replaceAll('"', '\\"')}"`) as string);
    return /^[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return cell;
  }
}
