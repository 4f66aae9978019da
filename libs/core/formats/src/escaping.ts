import { UNICODE_BREAKS } from '@amba/common';

const SHORT_ESCAPES: Record<string, string> = {
  '\\': '\\\\',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
};

function unicodeEscape(character: string): string {
  const hex = (unit: string): string => unit.charCodeAt(0).toString(16).padStart(4, '0');
  return character.replace(/[^]/g, (unit) => `\\u${hex(unit)}`);
}

/** The same JSON, as one line for every reader. */
export function oneLine(json: string): string {
  for (const character of UNICODE_BREAKS) {
    if (json.includes(character)) json = json.replaceAll(character, unicodeEscape);
  }
  return json;
}

/**
 * JSON's backslash escapes, for control characters, line breaks, halves of an emoji and the
 * delimiter. The delimiter's escape does not contain it, so `cut` and `split` stay right.
 */
export function textEscaper(delimiter: string): (text: string) => string {
  const sign = `\\u{${delimiter.codePointAt(0)?.toString(16)}}`;
  const unsafe = new RegExp(`[\\\\\\p{Cc}\\p{Cs}\\u2028\\u2029${sign}]`, 'gu');
  return (text) => text.replace(unsafe, (found) => SHORT_ESCAPES[found] ?? unicodeEscape(found));
}
