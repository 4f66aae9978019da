import type { RuleNode, Term } from '@amba/rules';
import { HASHTAGS, LANGUAGES, ODD_ENDINGS, ODD_OPENINGS, SENTENCES } from './phrases.ts';
import type { Random } from './random.ts';

export interface Link {
  readonly short: string;
  readonly expanded: string;
}

export interface Post {
  author: string;
  lang: string;
  words: string[];
  hashtags: string[];
  cashtags: string[];
  mentions: string[];
  links: Link[];
  hasPhoto: boolean;
}

export type Relation = 'retweeted' | 'quoted' | 'replied_to';

/** A tweet before it has an id or a time. */
export interface Draft {
  readonly post: Post;
  readonly reference?: { readonly type: Relation; readonly post: Post };
}

export const RELATIONS: Partial<Record<string, Relation>> = {
  retweet: 'retweeted',
  quote: 'quoted',
  reply: 'replied_to',
};

/** A tweet that is likely to match the rule. Negations are left to chance, so match it afterwards. */
export function compose(rule: RuleNode, random: Random): Draft {
  const terms = chooseTerms(rule, random);
  const type = chooseRelation(terms, random);
  const post = plainPost(random);
  const reference = type && { type, post: plainPost(random) };
  const inReference = type === 'retweeted' || (type === 'quoted' && random.chance(50));
  const content = reference && inReference ? reference.post : post;

  for (const term of terms) {
    const { operator, value } = term;
    if (operator === 'from') post.author = value;
    else if (operator === 'lang') post.lang = content.lang = value;
    else if (reference && (operator === 'to' || operator === 'retweets_of')) {
      reference.post.author = value;
    } else addContent(content, term, random);
  }
  if (reference) addProse(reference.post, random);
  if (reference?.type === 'retweeted') return { post: retweetOf(reference.post, post), reference };
  addProse(post, random);
  return { post, reference };
}

/** The whole text, which a long post or a retweet shows only in part. */
export function textOf({ words, hashtags, cashtags, mentions, links }: Post): string {
  let text = words.join(' ');
  for (const name of mentions) text += ` @${name}`;
  for (const tag of hashtags) text += ` #${tag}`;
  for (const tag of cashtags) text += ` $${tag}`;
  for (const link of links) text += ` ${link.short}`;
  return text;
}

function chooseTerms(node: RuleNode, random: Random): Term[] {
  switch (node.kind) {
    case 'term':
      return [node];
    case 'not':
      return [];
    case 'or':
      return chooseTerms(random.pick(node.children), random);
    case 'and':
      return node.children.flatMap((child) => chooseTerms(child, random));
  }
}

function chooseRelation(terms: Term[], random: Random): Relation | undefined {
  for (const { operator, value } of terms) {
    if (operator === 'to') return 'replied_to';
    if (operator === 'retweets_of') return 'retweeted';
    if (operator === 'is' && Object.hasOwn(RELATIONS, value)) return RELATIONS[value];
  }
  const roll = random.below(100);
  return roll < 30 ? 'retweeted' : roll < 42 ? 'quoted' : roll < 55 ? 'replied_to' : undefined;
}

function someone(random: Random): string {
  return `synthetic_${random.below(5000)}`;
}

function plainPost(random: Random): Post {
  return {
    author: someone(random),
    lang: random.pick(LANGUAGES),
    words: [],
    hashtags: random.chance(30) ? [random.pick(HASHTAGS)] : [],
    cashtags: [],
    mentions: random.chance(20) ? [someone(random)] : [],
    links: [],
    hasPhoto: random.chance(15),
  };
}

function addContent(post: Post, { operator, value }: Term, random: Random): void {
  if (operator === 'keyword') post.words.push(value);
  else if (operator === '#') post.hashtags.push(value);
  else if (operator === '$') post.cashtags.push(value);
  else if (operator === '@') post.mentions.push(value);
  else if (operator === 'url' || operator === 'url_contains') post.links.push(link(value, random));
  else if (operator === 'has' && value === 'links') post.links.push(link('example.org', random));
}

function link(part: string, random: Random): Link {
  const number = random.below(2 ** 31);
  const start = part.includes('.') ? part.replace(/^https?:\/\//, '') : `example.org/${part}`;
  return {
    short: `https://t.co/synt${number.toString(36).padStart(6, '0')}`,
    // 10.5555 is the DOI prefix that is set aside for examples.
    expanded: `https://${start.replace(/\/(10\.?)?$/, '')}/10.5555/synthetic.${number}`,
  };
}

function addProse(post: Post, random: Random): void {
  const sentences = Object.hasOwn(SENTENCES, post.lang) ? SENTENCES[post.lang]! : SENTENCES.en!;
  const count = random.chance(8) ? 12 + random.below(20) : 1 + random.below(3);
  for (let i = 0; i < count; i++) post.words.unshift(random.pick(sentences));
  if (random.chance(5)) post.words.unshift(random.pick(ODD_OPENINGS));
  if (random.chance(35)) post.words.push(random.pick(ODD_ENDINGS));
}

function retweetOf(original: Post, { author }: Post): Post {
  return { ...original, author, words: [`RT @${original.author}:`, ...original.words] };
}
