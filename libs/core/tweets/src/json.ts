import { isUtf8 } from 'node:buffer';
import { hasLineBreak } from '@amba/common';

export type JsonObject = Record<string, unknown>;

export interface Parsed {
  value: unknown;
  /** The bytes, if they are exactly that value as one line of UTF-8. */
  exact?: Buffer;
}

/** Flattened tweets reach about 15 levels. JSON.stringify overflows the stack at a few thousand. */
const MAX_NESTING = 100;

const ID_KEY = /(?:^|_)ids?$/;
// A quote inside a string is escaped, so this can only match a key and its number or numbers.
const NUMERIC_IDS = /("(?:\w+_)?ids?"\s*:\s*)(\d+(?=\s*[,}])|\[[\d\s,]+\])/g;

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

/** JSON.parse that gives numeric ids as strings with every digit. Throws on bad or too deep JSON. */
export function parseJson(bytes: Buffer): Parsed {
  const text = bytes.toString();
  const value: unknown = JSON.parse(text);
  if (typeof value === 'object' && value && hasNumericId(value, 1)) {
    const quote = (_: string, key: string, ids: string): string =>
      key + ids.replace(/\d+/g, '"$&"');
    return { value: JSON.parse(text.replace(NUMERIC_IDS, quote)) };
  }
  return { value, exact: isUtf8(bytes) && !hasLineBreak(text) ? bytes : undefined };
}

/** Visits everything, also after a find, because the same walk enforces the nesting limit. */
function hasNumericId(parent: object, depth: number, listKey = ''): boolean {
  if (depth > MAX_NESTING) throw new RangeError(`JSON nested over ${MAX_NESTING} levels deep`);
  let found = false;
  if (Array.isArray(parent)) {
    for (const item of parent as unknown[]) {
      if (typeof item === 'number') found ||= ID_KEY.test(listKey);
      else if (typeof item === 'object' && item) found = hasNumericId(item, depth + 1) || found;
    }
    return found;
  }
  for (const key in parent) {
    const item = (parent as JsonObject)[key];
    // Version 1.1 of the API gives each number an exact twin, such as id_str.
    if (typeof item === 'number') found ||= ID_KEY.test(key) && !(`${key}_str` in parent);
    else if (typeof item === 'object' && item) found = hasNumericId(item, depth + 1, key) || found;
  }
  return found;
}
