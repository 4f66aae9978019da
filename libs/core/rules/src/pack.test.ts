import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { hasOurPrefix, packRules, parseRule, plainTag, presetDomains, termsOf } from './index.ts';

const limits = { ruleLength: 1024, ruleCount: 1000 };
const termsIn = (rules) => rules.flatMap((rule) => termsOf(parseRule(rule.value)));

describe('packRules', () => {
  it('puts every publisher in exactly one of three rules', () => {
    const rules = packRules([{ preset: 'publishers' }], limits);
    expect(rules.map((rule) => plainTag(rule.tag))).toEqual(Array(3).fill('publishers'));
    expect(rules.every(hasOurPrefix)).toBe(true);
    expect(termsIn(rules).map((term) => term.value)).toEqual(presetDomains.publishers);
    expect(presetDomains.publishers).toContain('doi.org');
  });

  it('keeps each term once, within the length, and with the filter', () => {
    const hashtags = fc.uniqueArray(fc.stringMatching(/^[a-z]{1,20}$/), {
      minLength: 1,
      size: 'medium',
    });
    const property = fc.property(hashtags, fc.integer({ min: 32, max: 300 }), (tags, maxLength) => {
      const definition = { tag: 't', hashtags: tags, filter: 'lang:en' };
      const rules = packRules([definition], { ...limits, ruleLength: maxLength });
      const packed = termsIn(rules).filter((term) => term.operator === '#');
      expect(packed.map((term) => term.value)).toEqual(tags);
      for (const { value } of rules) {
        expect(value.length).toBeLessThanOrEqual(maxLength);
        expect(parseRule(value)).toMatchObject({
          kind: 'and',
          children: [{}, { text: 'lang:en' }],
        });
      }
    });
    fc.assert(property, { seed: 1 });
  });

  it('never turns a keyword into an operator', () => {
    const piece = fc.constantFrom('OR', 'AND', 'from:', 'a', ...' "\\()-#@$~3');
    const keyword = fc.string({ unit: piece }).filter((text) => /\w/.test(text));
    const property = fc.property(keyword, (text) => {
      const [rule] = packRules([{ tag: 't', keywords: [text] }], limits);
      expect(parseRule(rule.value)).toMatchObject({ kind: 'term', operator: 'keyword' });
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it.each([
    [{ tag: 'long', raw: 'a'.repeat(1025) }, limits, /"long" needs 1025 characters/],
    [{ tag: 'wordy', keywords: ['a', 'b'.repeat(1025)] }, limits, /"wordy".*bbb/],
    [{ preset: 'publishers' }, { ...limits, ruleCount: 2 }, /3 rules.*allows 2.*"publishers"/],
  ])('names the rule that cannot fit: %#', (definition, given, message) => {
    expect(() => packRules([definition], given)).toThrow(message);
  });
});
