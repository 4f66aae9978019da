import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { packRules, parseRule, searchQueries } from './index.ts';

const WORDS = ['aa', 'bb', 'cc', 'dd', 'bio:x'];
const TWEETS = Array.from({ length: 2 ** WORDS.length }, (_, bits) =>
  WORDS.filter((_, index) => bits & (1 << index)),
);

function matches(node, words) {
  if (node.kind === 'term') return words.includes(node.text);
  if (node.kind === 'not') return !matches(node.child, words);
  return node.children[node.kind === 'and' ? 'every' : 'some']((child) => matches(child, words));
}

describe('searchQueries', () => {
  it.each([
    ['a b', 20, ['a b'], []],
    ['(aaa OR bbb) lang:en', 12, ['aaa lang:en', 'bbb lang:en'], []],
    ['(a OR bio:x) lang:en', 99, ['a lang:en'], ['bio:x: search has no bio operator']],
    ['a sample:10', 99, [], ['sample:10: search has no sample operator']],
    ['a OR b -source:x', 99, ['a'], ['-source:x: search has no source operator']],
    ['"a b"~3', 99, [], ['"a b"~3: search has no ~ operator']],
    ['a OR bbbbbb', 5, ['a'], ['bbbbbb: is over 5 characters']],
    ['(a', 99, [], ['(a: a "(" is not closed']],
  ])('splits %s', (rule, maxLength, queries, unsearchable) => {
    expect(searchQueries(rule, maxLength)).toEqual({ queries, unsearchable });
  });

  it('can search the whole publishers preset', () => {
    for (const rule of packRules([{ preset: 'publishers' }], { ruleLength: 1024, ruleCount: 9 })) {
      const { queries, unsearchable } = searchQueries(rule.value, 512);
      expect(unsearchable).toEqual([]);
      expect(queries.join(' OR ').split(' OR ').sort()).toEqual(rule.value.split(' OR ').sort());
    }
  });

  it('never matches more than the rule, and matches less only when it says so', () => {
    const { rule } = fc.letrec((tie) => ({
      rule: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(...WORDS, 'aa -bb', 'cc -(aa OR dd)'),
        ...[' ', ' OR '].map((joint) =>
          fc
            .array(tie('rule'), { minLength: 2, maxLength: 3 })
            .map((all) => `(${all.join(joint)})`),
        ),
      ),
    }));
    const property = fc.property(rule, fc.integer({ min: 10, max: 80 }), (text, maxLength) => {
      const { queries, unsearchable } = searchQueries(text, maxLength);
      expect(queries.filter((query) => query.length > maxLength)).toEqual([]);
      const [tree, ...trees] = [text, ...queries].map(parseRule);
      const found = TWEETS.filter((tweet) => trees.some((query) => matches(query, tweet)));
      const streamed = TWEETS.filter((tweet) => matches(tree, tweet));
      expect(streamed).toEqual(unsearchable.length > 0 ? expect.arrayContaining(found) : found);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('gives up on the branch that would need 2^60 queries, and keeps its neighbour', () => {
    const groups = Array.from({ length: 60 }, (_, index) => `(aa${index} OR bb${index})`);
    expect(searchQueries(`${groups.join(' ')} OR simple`, 320)).toEqual({
      queries: ['simple'],
      unsearchable: [expect.stringContaining('too many queries')],
    });
  });

  it('accounts for any text without throwing', () => {
    const text = fc.string({ unit: fc.constantFrom('OR', 'a', 'is:', ...' "\\()-#[]~3') });
    const property = fc.property(text, fc.nat(10), (rule, maxLength) => {
      expect(Object.values(searchQueries(rule, maxLength)).flat()).not.toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
