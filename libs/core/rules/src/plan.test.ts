import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { hasOurPrefix, ownTag, planRules as planWith } from './index.ts';

const limits = { ruleLength: 20, ruleCount: 50 };
const planRules = (...given) => planWith(...given, hasOurPrefix);
const ours = (value, tag = 't') => ({ value, tag: ownTag(tag) });
const held = (...rules) => rules.map((rule, index) => ({ ...rule, id: String(index) }));

describe('planRules', () => {
  it('sorts the account into kept, removed and foreign rules', () => {
    const account = held(ours('a'), ours('old'), { value: 'theirs' }, { value: 'b', tag: 't' });
    expect(planRules([ours('a'), ours('b'), ours('new'), ours('new')], account, limits)).toEqual({
      add: [ours('new')],
      keep: [account[0]],
      remove: [account[1]],
      foreign: [account[2], account[3]],
    });
  });

  it("shares another pipeline's equal rule, and deletes none of its rules", () => {
    const account = held(ours('a'), ours('b', 'theirs'), ours('c'));
    expect(planWith([ours('a'), ours('b')], account, limits, () => false)).toEqual({
      add: [ours('(b)')],
      keep: [account[0]],
      remove: [],
      foreign: [account[1], account[2]],
    });
  });

  it('changes a tag by adding an equivalent rule before the old one goes', () => {
    const account = held(ours('a OR b', 'old'));
    expect(planRules([ours('a OR b', 'new')], account, limits)).toMatchObject({
      add: [ours('(a OR b)', 'new')],
      remove: account,
    });
  });

  it('refuses when the additions do not fit before the deletions', () => {
    const full = { ...limits, ruleCount: 1 };
    expect(() => planRules([ours('b')], held(ours('a')), full)).toThrow(/before any is deleted/);
    expect(planRules([], held(ours('a'), ours('b')), full).remove).toHaveLength(2);
  });

  it('refuses a new tag for a rule that has no room for parentheses', () => {
    const value = 'a'.repeat(20);
    expect(() => planRules([ours(value, 'new')], held(ours(value)), limits)).toThrow(/"new"/);
  });

  it('adds no duplicate, spares foreign rules, and changes nothing the second time', () => {
    const rule = fc.record({
      value: fc.constantFrom('a', '(a)', '((a))', 'b', '(a) OR (b)'),
      tag: fc.constantFrom(ownTag('x'), ownTag('y'), 'theirs'),
    });
    const accounts = fc.uniqueArray(rule, { selector: (rule) => rule.value });
    const property = fc.property(fc.array(rule.filter(hasOurPrefix)), accounts, (wanted, rules) => {
      const { add, remove, keep, foreign } = planRules(wanted, held(...rules), limits);
      const values = [...rules, ...add].map((rule) => rule.value);
      expect(new Set(values).size).toBe(values.length);
      expect(remove.every(hasOurPrefix)).toBe(true);
      const after = held(...keep, ...foreign, ...add);
      expect(planRules(wanted, after, limits)).toMatchObject({ add: [], remove: [] });
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
