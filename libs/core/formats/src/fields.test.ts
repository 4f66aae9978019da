import { expect, it } from 'vitest';
import { fieldReader } from './fields.ts';

it.each(['hashtags.tag', 'mentions.username', 'media.type', 'links.0.url', 'tags.tag'])(
  'refuses %s, since the items of that list are texts',
  (field) => expect(() => fieldReader(field)).toThrow('would always be empty'),
);

it('picks one item of a list of texts', () => {
  const tweet = { matching_rules: [{ tag: 'a' }, { tag: 'b' }] };
  expect(fieldReader('tags.1')(tweet, 0)).toBe('b');
});
