import { asObject, isObject, type JsonObject } from '@amba/tweets';
import { flagOf, idOf, jsonOf, numberOf } from './values.ts';

// Tables whose columns are dotted paths into a tweet of version 2.

type CellReader = (cell: string) => unknown;
interface Column {
  readonly parents: string[];
  readonly key: string;
  readonly read?: CellReader;
}

const TEXT_PATH = /(^|[._])(text|name|username|description|location|place|title|source)$/;
const READERS: [path: RegExp, read: CellReader][] = [
  [/^(geo|includes\.places)\..*id$/, jsonOf],
  [/(^|[._])id$/, (cell) => (cell.startsWith('[') ? jsonOf(cell) : idOf(cell))],
  [/(_count|_remaining|_minutes)$/, numberOf],
  [/(sensitive|verified|protected|eligible|copyright)$/, flagOf],
];
const MAX_KNOWN_COLUMNS = 1000;
const columns = new Map<string, Column>();

function columnOf(path: string): Column {
  let column = columns.get(path);
  if (column) return column;
  const parents = path.replaceAll('__proto__', '_proto_').split('.');
  const read = READERS.find(([pattern]) => pattern.test(path))?.[1] ?? jsonOf;
  const isText = TEXT_PATH.test(path) && !/^(entities|includes)\./.test(path);
  column = { key: parents.pop()!, parents, read: isText ? undefined : read };
  if (columns.size < MAX_KNOWN_COLUMNS) columns.set(path, column);
  return column;
}

/** The object that the row's paths describe, with each cell in its type. */
export function nested(row: JsonObject, unescape: (cell: string) => string): JsonObject {
  const root: JsonObject = {};
  for (const path in row) {
    let value = row[path];
    if (value == null) continue;
    const { parents, key, read } = columnOf(path);
    if (typeof value === 'string') value = read ? read(value) : unescape(value);
    let owner = root;
    for (const name of parents) owner = owner[name] = asObject(owner[name]);
    owner[key] = value;
  }
  return root;
}

/** A list that columns hold by item, as `urls.0.url`, or by field, as `urls.url`. */
export function asList(value: unknown): unknown {
  if (!isObject(value)) return value;
  const items: JsonObject[] = [];
  for (const [key, values] of Object.entries(value)) {
    if (!Array.isArray(values)) items.push(asObject(values));
    else values.forEach((item: unknown, at) => (items[at] = { ...items[at], [key]: item }));
  }
  return items;
}

/** A tweet's entities, from lists of words such as `#tag` where the table has no objects. */
export function entitiesOf(lists: JsonObject): JsonObject {
  const read = (name: string, key: string, start: RegExp, replacement = ''): void => {
    const list = asList(lists[name]);
    if (!Array.isArray(list)) return;
    lists[name] = list.map((item: unknown) =>
      typeof item === 'string' ? { [key]: item.replace(start, replacement) } : item,
    );
  };
  read('hashtags', 'tag', /^#/);
  read('cashtags', 'tag', /^\$/);
  read('mentions', 'username', /^@/);
  // twarc-csv gives a picture's link as X displays it.
  read('urls', 'expanded_url', /^(?=pic\.(twitter|x)\.com\/)/, 'https://');
  return lists;
}
