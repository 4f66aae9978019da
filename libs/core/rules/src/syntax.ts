import { UserError } from '@amba/common';

export interface Term {
  readonly kind: 'term';
  /** `keyword` (phrases too), `#`, `@`, `$`, or the name before the colon. */
  readonly operator: string;
  /** Without quotes or escapes. */
  readonly value: string;
  /** The N of `"two words"~N`. */
  readonly proximity?: number;
  /** As it was written. */
  readonly text: string;
}

export interface Group {
  readonly kind: 'and' | 'or';
  readonly children: readonly RuleNode[];
}

export type RuleNode = Term | Group | { readonly kind: 'not'; readonly child: RuleNode };

type Token = Term | '(' | ')' | '-' | 'OR';

const MAX_DEPTH = 64;
const TOKEN =
  /([()-])|([a-z_]+:|[#@$])?(?:"((?:[^"\\]|\\.)*)"(?:~(\d+))?|(\[[^\]]*\]|[^\s()"]+))|"/gis;

/** Reads X's rule language, in which a space means AND and binds tighter than OR. */
export function parseRule(text: string): RuleNode {
  // Reversed, so that the next token is the cheap one to remove.
  const tokens = Array.from(text.matchAll(TOKEN), toToken).reverse();
  const rule = parseOr(tokens, 0);
  if (tokens.length > 0) throw new UserError('a ")" has no "("');
  return rule;
}

function toToken([text, sign, prefix, quoted, proximity, bare]: RegExpMatchArray): Token {
  if (sign !== undefined || text === 'OR') return text as Token;
  if (text === 'AND') throw new UserError('AND is not an operator: a space means "and"');
  const value = quoted?.replace(/\\(.)/gs, '$1') ?? bare;
  if (value === undefined) throw new UserError('a quotation mark is not closed');
  if (!value.trim() || /^([a-z_]+:|[#@$])$/i.test(text)) throw new UserError(`${text} is empty`);
  const operator = prefix?.replace(':', '').toLowerCase() ?? 'keyword';
  return { kind: 'term', operator, value, text, ...(proximity && { proximity: +proximity }) };
}

function parseOr(tokens: Token[], depth: number): RuleNode {
  const branches = [parseAnd(tokens, depth)];
  while (tokens.at(-1) === 'OR') {
    tokens.pop();
    branches.push(parseAnd(tokens, depth));
  }
  return group('or', branches);
}

function parseAnd(tokens: Token[], depth: number): RuleNode {
  const parts = [parseOperand(tokens, depth)];
  while (tokens.length > 0 && tokens.at(-1) !== 'OR' && tokens.at(-1) !== ')') {
    parts.push(parseOperand(tokens, depth));
  }
  return group('and', parts);
}

function parseOperand(tokens: Token[], depth: number): RuleNode {
  if (depth > MAX_DEPTH) throw new UserError(`it is nested more than ${MAX_DEPTH} deep`);
  const token = tokens.pop();
  if (typeof token === 'object') return token;
  if (token === '-') return { kind: 'not', child: parseOperand(tokens, depth + 1) };
  if (token !== '(') {
    throw new UserError(`a term is missing ${token ? `before "${token}"` : 'at the end'}`);
  }
  const inner = parseOr(tokens, depth + 1);
  if (tokens.pop() !== ')') throw new UserError('a "(" is not closed');
  return inner;
}

/** Joins nodes, so that no group has a lone child or a child of its own kind. */
export function group(kind: Group['kind'], nodes: readonly RuleNode[]): RuleNode {
  const children = nodes.flatMap((node) => (node.kind === kind ? node.children : node));
  return children.length === 1 ? children[0]! : { kind, children };
}

export function formatRule(node: RuleNode): string {
  switch (node.kind) {
    case 'term':
      return node.text;
    case 'not':
      return `-${formatOperand(node.child)}`;
    case 'and':
      return node.children.map(formatOperand).join(' ');
    case 'or':
      return node.children.map(formatOperand).join(' OR ');
  }
}

function formatOperand(node: RuleNode): string {
  return 'children' in node ? `(${formatRule(node)})` : formatRule(node);
}

export function termsOf(node: RuleNode): Term[] {
  if (node.kind === 'term') return [node];
  return node.kind === 'not' ? termsOf(node.child) : node.children.flatMap(termsOf);
}
