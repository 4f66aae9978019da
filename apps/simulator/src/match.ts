import { isSearchable, termsOf, type RuleNode, type Term } from '@amba/rules';
import { RELATIONS, textOf, type Draft, type Post } from './compose.ts';

/** The stream and search match by slightly different laws. */
type Mode = 'stream' | 'search';
export type Matcher = (tweet: Candidate) => boolean;

/** A draft as the stream or search sees it. Its tokens are worked out once for all the rules. */
export class Candidate {
  readonly posts: Post[];
  private textTokens?: string;
  private linkTokens?: string;

  constructor(
    readonly draft: Draft,
    mode: Mode,
  ) {
    const { post, reference } = draft;
    const seesQuoted = mode === 'stream' && reference?.type === 'quoted';
    this.posts = seesQuoted ? [post, reference.post] : [post];
  }

  get text(): string {
    return (this.textTokens ??= this.posts.map((post) => tokens(textOf(post))).join('|'));
  }

  get links(): string {
    return (this.linkTokens ??= this.posts
      .flatMap((post) => post.links)
      .map((link) => tokens(link.short) + '|' + tokens(link.expanded))
      .join('|'));
  }
}

/** Words and emoji between spaces, so that `includes` finds whole tokens in order. */
function tokens(text: string): string {
  return ` ${(text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+|\p{So}/gu) ?? []).join(' ')} `;
}

export function compile(node: RuleNode, mode: Mode): Matcher {
  if ('children' in node) {
    const parts = node.children.map((child) => compile(child, mode));
    if (node.kind === 'and') return (tweet) => parts.every((matches) => matches(tweet));
    return (tweet) => parts.some((matches) => matches(tweet));
  }
  if (mode === 'search' && !termsOf(node).every(isSearchable)) return () => false;
  if (node.kind === 'not') {
    const matches = compile(node.child, 'stream');
    return (tweet) => !matches(tweet);
  }
  const matches = compileTerm(node);
  if (mode === 'stream' || !['keyword', '#'].includes(node.operator)) return matches;
  // X's keyword search returns no retweets.
  return (tweet) => tweet.draft.reference?.type !== 'retweeted' && matches(tweet);
}

const HAS = new Map<string, (post: Post) => boolean>([
  ['links', (post) => post.links.length > 0],
  ['hashtags', (post) => post.hashtags.length > 0],
  ['cashtags', (post) => post.cashtags.length > 0],
  ['mentions', (post) => post.mentions.length > 0],
  ['media', (post) => post.hasPhoto],
  ['images', (post) => post.hasPhoto],
]);

function compileTerm(term: Term): Matcher {
  const value = term.value.toLowerCase();
  const phrase = tokens(value);
  const same = (other: string): boolean => other.toLowerCase() === value;
  const anyPost =
    (test: (post: Post) => boolean): Matcher =>
    (tweet) =>
      tweet.posts.some(test);
  const refersTo =
    (type: string): Matcher =>
    ({ draft: { reference } }) =>
      reference?.type === type && same(reference.post.author);

  switch (term.operator) {
    case 'keyword':
      return (tweet) => tweet.text.includes(phrase);
    case 'url':
      return (tweet) => tweet.links.includes(phrase);
    case 'url_contains':
      return anyPost((post) => post.links.some((l) => l.expanded.toLowerCase().includes(value)));
    case '#':
      return anyPost((post) => post.hashtags.some(same));
    case '$':
      return anyPost((post) => post.cashtags.some(same));
    case '@':
      return anyPost((post) => post.mentions.some(same));
    case 'has':
      return anyPost(HAS.get(value) ?? (() => false));
    case 'from':
      return ({ draft }) => same(draft.post.author);
    case 'lang':
      return ({ draft }) => same(draft.post.lang);
    case 'to':
      return refersTo('replied_to');
    case 'retweets_of':
      return refersTo('retweeted');
    case 'is':
      return ({ draft }) => !!draft.reference && draft.reference.type === RELATIONS[value];
    default:
      // Synthetic tweets have no places or annotations, and sampling lets every one through.
      return () => term.operator === 'sample';
  }
}
