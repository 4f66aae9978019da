import { describeError } from '@amba/common';
import { isSearchable, standsAlone } from './operators.ts';
import { formatRule, group, parseRule, termsOf, type Group, type RuleNode } from './syntax.ts';

export interface SearchQueries {
  readonly queries: string[];
  /** What the queries leave out, each as "part of the rule: reason". */
  readonly unsearchable: string[];
}

// A rule that ANDs n groups of alternatives can have 2^n parts.
const MAX_SPLITS = 255;

/** Recent-search queries that together match what the rule matches, less the unsearchable parts. */
export function searchQueries(ruleValue: string, maxLength: number): SearchQueries {
  const queries = new Set<string>();
  const unsearchable = new Set<string>();
  const skip = (part: string, reason: string): void => {
    unsearchable.add(`${part.length > 60 ? `${part.slice(0, 59)}…` : part}: ${reason}`);
  };

  let rule: RuleNode | undefined;
  try {
    rule = withoutStreamOnly(parseRule(ruleValue), skip);
  } catch (error) {
    skip(ruleValue, describeError(error));
  }

  // The loop also visits the parts that it appends.
  const parts = rule ? [rule] : [];
  for (const part of parts) {
    const query = formatRule(part);
    if (!standsAlone(part)) skip(query, 'has no term that can stand alone');
    else if (query.length <= maxLength) queries.add(query);
    else if (shortestLength(part) > maxLength) skip(query, `is over ${maxLength} characters`);
    else if (parts.length > 2 * MAX_SPLITS) skip(ruleValue, 'needs too many queries');
    else parts.push(...halve(part as Group));
  }
  return { queries: [...queries], unsearchable: [...unsearchable] };
}

function withoutStreamOnly(
  node: RuleNode,
  skip: (part: string, reason: string) => void,
): RuleNode | undefined {
  if (!('children' in node)) {
    const term = termsOf(node).find((term) => !isSearchable(term));
    if (!term) return node;
    skip(formatRule(node), `search has no ${term.proximity ? '~' : term.operator} operator`);
    return undefined;
  }
  const kept = node.children.flatMap((child) => withoutStreamOnly(child, skip) ?? []);
  // Dropping one condition of an AND would match, and bill, tweets that the rule does not.
  const needed = node.kind === 'and' ? node.children.length : 1;
  return kept.length >= needed ? group(node.kind, kept) : undefined;
}

/** The length of the shortest query that splitting can reach. */
function shortestLength(node: RuleNode): number {
  if (!('children' in node)) return formatRule(node).length;
  const lengths = node.children.map(shortestLength);
  return lengths.reduce((a, b) => (node.kind === 'or' ? Math.min(a, b) : a + 1 + b));
}

/** Two rules that share out the longest list of alternatives and repeat everything else. */
function halve({ kind, children }: Group): RuleNode[] {
  if (kind === 'or') {
    const middle = children.length >> 1;
    return [children.slice(0, middle), children.slice(middle)].map((half) => group('or', half));
  }
  const lengths = children.map((child) => (child.kind === 'or' ? formatRule(child).length : 0));
  const longest = lengths.indexOf(lengths.reduce((a, b) => Math.max(a, b)));
  return halve(children[longest] as Group).map((half) =>
    group('and', children.with(longest, half)),
  );
}
