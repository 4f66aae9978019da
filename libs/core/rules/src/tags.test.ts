import { expect, it } from 'vitest';
import { ownTag, tagFault, tagFilter } from './index.ts';

const rule = (tag, value, rest) => ({
  id: `${tag}=${value}`,
  tag: ownTag(tag),
  value,
  addedHere: true,
  ...rest,
});
const gone = { untilAt: 1 };
const facts = ({ configured = [rule('papers', 'a')], history, otherTags = [], ...past } = {}) => ({
  configured,
  otherTags,
  book: { history, inheritedUntil: 0 },
  past: { met: [], ...past },
});

it.each([
  ['a configured rule', 'papers', {}],
  ['an earlier rule', 'old', { history: [rule('old', 'b', gone)] }],
  ["the account's own rule", 'theirs', { history: [{ id: '1', tag: 'theirs', value: 'b' }] }],
  ['a rule that release 1.0.0 counted', 'old', { met: ['old'] }],
  ['an archive, if it is listed', 'archive', { otherTags: ['archive'] }],
  ['an archive that release 1.0.0 may have delivered', 'archive', { hasDelivered: true }],
  ['anything, in a pipeline without rules', 'archive', { configured: [] }],
])('takes the tag of %s', (_, tag, given) => {
  expect(tagFault('out', [tag], facts(given))).toBeUndefined();
});

it.each([
  ['Papers', {}],
  ['archive', {}],
  ['paper', { hasDelivered: true }],
  ['archive', { hasDelivered: true, tags: [] }],
  ['paper', { configured: [], history: [rule('papers', 'a'), rule('fashion', 'b')] }],
])('refuses %s given %j', (tag, given) => {
  expect(tagFault('out', ['papers', tag], facts(given))).toContain(
    `"${tag}". The nearest is "papers"`,
  );
  expect(() => tagFilter('out', [tag], facts(given))).toThrow('outputs.out.tags');
});

// prettier-ignore
it.each([
  ['a rule before it was renamed', [rule('new', 'a')], [rule('old', 'a', gone), rule('new', '(a)')], [], true],
  ['a rule that is about to be renamed', [rule('new', 'a')], [rule('old', 'a')], [], true],
  ['a rule that was renamed and changed', [rule('new', 'b')], [rule('old', 'a', gone)], ['old'], true],
  ['a rule that was renamed without the output', [rule('other', 'a')], [rule('other', '(a)'), rule('new', 'a', gone)], [], true],
  ["someone else's rule that stands in for ours", [rule('new', 'a')], [{ id: '1', value: 'a' }], [], true],
  ['a deleted rule that the output never named', [rule('new', 'b')], [rule('old', 'a', gone)], [], false],
  ['a rule that the output no longer names', [rule('new', 'b'), rule('old', 'a')], [rule('old', 'a')], ['old'], false],
  ['a value that has moved to another tag', [rule('new', 'b'), rule('other', 'a')], [rule('other', '(a)'), rule('new', 'a', gone)], [], false],
])('an output tagged new, and a tweet of %s', (_, configured, history, tags, taken) => {
  const accepts = tagFilter('out', ['new'], facts({ configured, history, tags }));
  expect(accepts({ matching_rules: [history[0]] })).toBe(taken);
});
