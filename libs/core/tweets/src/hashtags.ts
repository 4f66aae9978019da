/** The signs that X allows in a hashtag, such as the Hebrew geresh and the Tibetan tsheg. */
const SIGNS =
  '_·\u05be\u05f3\u05f4\u0f0b\u0f0c\u3003\u301c\u309b\u309c\u30a0\u30fb\ua67e\uff5e\uff65';
const PART = `[\\p{L}\\p{M}\\p{N}\\p{Join_Control}${SIGNS}]`;
const TAG = `(?=${PART}*?\\p{L})${PART}+`;

/** A whole hashtag, without its `#`. */
export const HASHTAG = new RegExp(`^${TAG}$`, 'u');
/** Each hashtag in a text. A `#` after a word or a slash is part of something else, such as a link. */
export const HASHTAGS_IN_TEXT = new RegExp(`(?<![\\p{L}\\p{N}_&/])[#＃](${TAG})`, 'gu');
