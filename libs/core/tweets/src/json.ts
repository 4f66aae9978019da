import { isUtf8 } from 'node:buffer';
import { grouped, hasLineBreak } from '@amba/common';

export type JsonObject = Record<string, unknown>;

export interface Parsed {
  value: unknown;
  /** The bytes, if they are exactly that value as one line of UTF-8. */
  exact?: Buffer;
  /** Whether it had numeric ids or Python's NaN. */
  mended: boolean;
}

/** Flattened tweets reach about 15 levels. JSON.stringify overflows the stack at a few thousand. */
const MAX_NESTING = 100;
/** A page has 500 tweets. Each item of a list can cost a thousand times its bytes in memory. */
const MAX_ITEMS = 100_000;

const ID_KEY = /(?:^|_)ids?(?:_str)?$|Id$/;
// A quote inside a string is escaped, so this can only match a key and its number or numbers.
const NUMERIC_IDS = /((?:["_]ids?(?:_str)?|Id)"\s*:\s*)(\d+(?=\s*[,}])|\[[\d\s,]+\])/g;
const STRINGS_AND_NANS = /("[^"\\]*(?:\\.[^"\\]*)*")|NaN|-?Infinity/g;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value if it is an object, or else an empty one. */
export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The objects of a list, and none if the value is no list. */
export function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

/** `{ ...owner, ...changes }`. Node 20 takes several times as long over a spread that adds fields. */
export function merged<T extends object>(owner: T | undefined, changes: Partial<T>): T {
  return Object.assign({}, owner, changes);
}

/** A copy with this field changed, or the owner itself if `change` returns what it was given. */
export function changeField<T, K extends string>(
  owner: T,
  key: K,
  change: (value: K extends keyof T ? T[K] : unknown) => unknown,
): T {
  if (!isObject(owner)) return owner;
  const changed = change(owner[key] as never);
  return changed === owner[key] ? owner : { ...owner, [key]: changed };
}

/** A copy with its items changed, or the list itself if `change` returns each as it was given. */
export function changeEach<T>(list: unknown, change: (item: T) => T): unknown {
  if (!Array.isArray(list)) return list;
  const changed = (list as T[]).map(change);
  return changed.every((item, at) => item === list[at]) ? list : changed;
}

/**
 * JSON.parse that gives numeric ids as strings with every digit, and Python's NaN as null.
 * `expectMending` saves a first try. Throws on bad or too deep JSON.
 */
export function parseJson(bytes: Buffer, expectMending = false): Parsed {
  const text = bytes.toString();
  let json = expectMending ? mend(text) : text;
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    if (expectMending || !/NaN|Infinity/.test(text)) throw error;
    return parseJson(bytes, true);
  }
  if (typeof value === 'object' && value && hasNumericId(value, 1) && !expectMending) {
    json = mend(text);
    value = JSON.parse(json);
  }
  if (json !== text) return { value, mended: true };
  return { value, exact: isUtf8(bytes) && !hasLineBreak(text) ? bytes : undefined, mended: false };
}

function mend(text: string): string {
  const quote = (_: string, key: string, ids: string): string =>
    ids.startsWith('[') ? key + ids.replace(/\d+/g, '"$&"') : `${key}"${ids}"`;
  const json = text.replace(NUMERIC_IDS, quote);
  if (!json.includes('NaN') && !json.includes('Infinity')) return json;
  return json.replace(STRINGS_AND_NANS, (_, string?: string) => string ?? 'null');
}

/** Most numbers are a count or a start, which is quicker to see than to match. */
function isIdKey(key: string): boolean {
  return !key.endsWith('t') && ID_KEY.test(key);
}

/** Visits everything, also after a find, because the same walk enforces the limits. */
function hasNumericId(parent: object, depth: number, listKey = ''): boolean {
  if (depth > MAX_NESTING) throw new RangeError(`JSON nested over ${MAX_NESTING} levels deep`);
  let found = false;
  if (Array.isArray(parent)) {
    if (parent.length > MAX_ITEMS)
      throw new RangeError(`a list has over ${grouped(MAX_ITEMS)} items`);
    for (const item of parent as unknown[]) {
      if (typeof item === 'number') found ||= isIdKey(listKey);
      else if (typeof item === 'object' && item) found = hasNumericId(item, depth + 1) || found;
    }
    return found;
  }
  for (const key in parent) {
    const item = (parent as JsonObject)[key];
    // Version 1.1 of the API gives each number an exact twin, such as id_str.
    if (typeof item === 'number') found ||= isIdKey(key) && !(`${key}_str` in parent);
    else if (typeof item === 'object' && item) found = hasNumericId(item, depth + 1, key) || found;
  }
  return found;
}
