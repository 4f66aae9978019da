import { UserError } from '@amba/common';

// The index keeps no copy of what it was given, and forgets a tweet only when it is given the same
// again. So these are fixed ranges, not Unicode properties, which change with Node's version.

/** Thai, Lao, Tibetan, Burmese, Khmer, Japanese, Chinese and Korean, whose words run together. */
const UNSPACED =
  /[\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3\u3005-\u3007\u3041-\u3096\u309d-\u309e\u30a1-\u30fa\u30fc-\u30fe\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\u{20000}-\u{323af}]+/gu;
/** Emoji and other signs that count as a word of their own. */
const SIGNS = /[#@\u00a9\u00ae\u00b0\u2190-\u2bff\u{1f000}-\u{1faff}]/gu;
/** Hebrew and Arabic vowel marks, which most writers leave out, and the selectors of emoji. */
const OPTIONAL_MARKS = /[\u0591-\u05bd\u05c1-\u05c2\u064b-\u0652\ufe0e-\ufe0f]|\u0640/g;
const SHORT_LINKS = /https?:\/\/t\.co\/\w+/g;

/** Puts spaces wherever SQLite, which then folds case and accents, should see a word end. */
function spaced(text: string): string {
  return text
    .normalize('NFKC')
    .replace(OPTIONAL_MARKS, '')
    .replace(SIGNS, ' $& ')
    .replace(UNSPACED, withPairs);
}

/** ABC as "A AB B BC C". Any part of a run is then a phrase, and the pairs make it quick to find. */
function withPairs(run: string): string {
  return ` ${[...run].reduce((words, letter, at, all) => `${words} ${all[at - 1]}${letter} ${letter}`)} `;
}

/** One word that stands for exactly this text. */
const exactly = (text: string): string => Buffer.from(text).toString('hex');

/** The values of the index's columns, from the plain columns of a tweet. */
export function searchRow(text: string, tags: readonly string[], lang: string): string[] {
  return [spaced(text.replace(SHORT_LINKS, ' ')), tags.map(exactly).join(' '), exactly(lang)];
}

export interface Filter {
  /** Any of these. */
  readonly tags?: readonly string[];
  /** Any of these. */
  readonly langs?: readonly string[];
  /** As typed into a search box: every word, and every phrase in double quotes. */
  readonly words?: string;
}

/** The index's query for a filter, which is empty when the filter lets everything through. */
export function searchQuery({ tags = [], langs = [], words }: Filter): string {
  const anyOf = (column: string, names: readonly string[]): string[] =>
    names.length > 0
      ? [`${column}:(${names.map((name) => `"${exactly(name)}"`).join(' OR ')})`]
      : [];
  const phrases = words === undefined ? [] : phrasesOf(words).map((phrase) => `text:"${phrase}"`);
  return [...phrases, ...anyOf('tags', tags), ...anyOf('lang', langs)].join(' AND ');
}

function phrasesOf(words: string): string[] {
  const phrases = (words.replace(/[“”„]/g, '"').match(/"[^"]*"|[^\s"]+/g) ?? [])
    .map((phrase) => spaced(phrase).replace(/["\0]/g, ' '))
    .filter((phrase) => /[\p{L}\p{N}\p{So}]/u.test(phrase));
  if (phrases.length > 0) return phrases;
  throw new UserError('There is no word to search for: punctuation is left out of the search.');
}
