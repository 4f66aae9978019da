import { describe, expect, it } from 'vitest';
import { formatRule, parseRule } from './index.ts';

describe('parseRule', () => {
  it.each([
    ['apple OR iphone ipad', 'apple OR (iphone ipad)'],
    ['((a OR b) OR c) -(d e)', '(a OR b OR c) -(d e)'],
    ['a or b', 'a or b'],
    ['(coca-cola)OR("a (b)")', 'coca-cola OR "a (b)"'],
  ])('groups %s', (text, grouped) => {
    expect(formatRule(parseRule(text))).toBe(grouped);
  });

  it.each([
    ['#tag', { operator: '#', value: 'tag' }],
    ['URL:"doi.org/10."', { operator: 'url', value: 'doi.org/10.' }],
    ['"say \\"hi\\""~3', { operator: 'keyword', value: 'say "hi"', proximity: 3 }],
    ['point_radius:[-41.2 174.7 20mi]', { operator: 'point_radius', value: '[-41.2 174.7 20mi]' }],
  ])('reads the term %s', (text, term) => {
    expect(parseRule(text)).toEqual({ kind: 'term', text, ...term });
  });

  it.each([
    ['', /missing at the end/],
    ['a OR OR b', /missing before "OR"/],
    ['(a', /not closed/],
    ['"a', /quotation mark/],
    ['from: a', /from: is empty/],
    ['('.repeat(5000), /nested/],
  ])('refuses case %#', (text, message) => {
    expect(() => parseRule(text)).toThrow(message);
  });
});
