import { expect, test } from 'vitest';
import { authorOf, fullText, linksOf, readLine } from './index.ts';

const users = [
  { id: '22', username: 'example_lab' },
  { id: '11', username: 'example_reader' },
];

function tweetOf(data, ...tweets) {
  const message = { data: { id: '9', ...data }, includes: { users, tweets } };
  return readLine(Buffer.from(JSON.stringify(message))).tweet;
}

const refers = (type, id) => ({ referenced_tweets: [{ type, id }] });
const links = (...urls) => ({ entities: { urls } });
const original = { id: '1', author_id: '22', text: 'Cut…', note_tweet: { text: 'All of it' } };

test.each([
  ['a short tweet', { text: 'Short' }, 'Short'],
  ['a long post', { text: 'Cut…', note_tweet: { text: 'Long' } }, 'Long'],
  ['a retweet', { text: 'RT @was: C…', ...refers('retweeted', '1') }, 'RT @was: All of it'],
  ['a retweet without text', refers('retweeted', '1'), 'RT @example_lab: All of it'],
  ['a retweet without its original', { text: 'RT @a: …', ...refers('retweeted', '2') }, 'RT @a: …'],
  ['a quote', { text: 'Mine', ...refers('quoted', '1') }, 'Mine'],
])('the full text of %s', (_, data, expected) => {
  expect(fullText(tweetOf(data, original))).toBe(expected);
});

test('the author is found by id, or not at all', () => {
  expect(authorOf(tweetOf({ author_id: '11' })).username).toBe('example_reader');
  expect(authorOf(tweetOf({ author_id: '33' }))).toBeUndefined();
});

test('links come from the tweet, its original and what that quotes, unwound and once each', () => {
  const short = { url: 'https://t.co/a', expanded_url: 'https://short.example/a' };
  const unwound = { ...short, unwound_url: 'https://example.org/a' };
  const tweet = tweetOf(
    { ...refers('retweeted', '1'), ...links(short) },
    { id: '1', ...refers('quoted', '2'), ...links(unwound) },
    { id: '2', ...refers('quoted', '1'), note_tweet: links({ url: 'https://t.co/b' }) },
  );
  expect(linksOf(tweet)).toEqual(['https://example.org/a', 'https://t.co/b']);
});

test('a reply does not have the links of what it answers', () => {
  const answered = { id: '1', ...links({ url: 'https://t.co/a' }) };
  expect(linksOf(tweetOf(refers('replied_to', '1'), answered))).toEqual([]);
});
