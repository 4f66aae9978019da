import { packRules } from '@amba/rules';
import { streamLine } from './render.ts';
import { activate, makeTweet, snowflake } from './tweet.ts';

const START_AT = Date.UTC(2026, 0, 1);
const INTERVAL_MS = 4;

/** Stream lines for the publishers preset. The same seed gives the same bytes. */
export function* generate(count: number, seed: number): Generator<string> {
  const rules = packRules([{ preset: 'publishers' }], { ruleLength: 1024, ruleCount: 1000 }).map(
    (rule, index) => activate({ ...rule, id: snowflake(START_AT, index) }),
  );
  for (let sequence = 0; sequence < count; sequence++) {
    yield streamLine(makeTweet(seed, sequence, START_AT + sequence * INTERVAL_MS, rules)!);
  }
}
