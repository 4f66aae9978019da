import { parseRule, type AccountRule, type RuleNode } from '@amba/rules';
import { compose, type Draft } from './compose.ts';
import { Candidate, compile, type Matcher } from './match.ts';
import { Random } from './random.ts';

export interface ActiveRule {
  readonly listed: AccountRule;
  readonly tree: RuleNode;
  readonly inStream: Matcher;
  readonly inSearch: Matcher;
}

export interface Tweet extends Draft {
  readonly id: string;
  readonly sequence: number;
  readonly postedAt: number;
  readonly matched: readonly ActiveRule[];
}

const SNOWFLAKE_EPOCH = 1288834974657;
const MAX_TRIES = 100;

export function activate(listed: AccountRule): ActiveRule {
  const tree = parseRule(listed.value);
  return { listed, tree, inStream: compile(tree, 'stream'), inSearch: compile(tree, 'search') };
}

/** An id as X makes them: the time in milliseconds, then 22 bits that tell equals apart. */
export function snowflake(at: number, serial: number): string {
  return String((BigInt(at - SNOWFLAKE_EPOCH) << 22n) | BigInt(serial % 2 ** 22));
}

/** The same arguments give the same tweet; none if nothing that we can write matches a rule. */
export function makeTweet(
  seed: number,
  sequence: number,
  postedAt: number,
  rules: readonly ActiveRule[],
): Tweet | undefined {
  const random = new Random(seed, sequence);
  for (let tries = 0; tries < MAX_TRIES && rules.length > 0; tries++) {
    const draft = compose(random.pick(rules).tree, random);
    const candidate = new Candidate(draft, 'stream');
    const matched = rules.filter((rule) => rule.inStream(candidate));
    if (matched.length === 0) continue;
    return { ...draft, id: snowflake(postedAt, seed + sequence), sequence, postedAt, matched };
  }
  return undefined;
}
