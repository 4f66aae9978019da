import { expect, test } from 'vitest';
import {
  authorOf,
  entitiesOf,
  fullText,
  hashtagsOf,
  linksOf,
  mentionsOf,
  readLine,
} from './index.ts';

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
  ['escaped signs', { text: 'Q&amp;A -&gt; &lt;3 &amp;lt; &quot;' }, 'Q&A -> <3 &lt; &quot;'],
  [
    'an Article',
    {
      text: 'https://t.co/a',
      article: { title: 'A &amp; B', plain_text: 'All', preview_text: 'A' },
    },
    'A &amp; B\n\nAll',
  ],
  [
    'an Article with a remark',
    { text: 'New: https://t.co/a', article: { title: 'Title' } },
    'New: https://t.co/a\n\nTitle',
  ],
  ['an Article without its fields', { text: 'https://t.co/a', article: {} }, 'https://t.co/a'],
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

const named = (tags, names) => ({
  hashtags: tags.map((tag) => ({ tag })),
  mentions: names.map((username) => ({ username })),
});
const long = {
  id: '1',
  entities: named(['early', 'hal'], ['answered']),
  note_tweet: { entities: named(['early', 'half', 'early'], ['late']) },
};

test('a long post has the hashtags and mentions after its cut', () => {
  const tweet = tweetOf(long);
  expect([hashtagsOf(tweet), mentionsOf(tweet)]).toEqual([
    ['early', 'half'],
    ['answered', 'late'],
  ]);
});

test("a retweet has its original's hashtags, mentions and links, and a quote has not", () => {
  const original = { ...long, entities: { ...long.entities, urls: [{ url: 'https://t.co/a' }] } };
  const entities = named(['ear'], ['example_lab', 'Answered']);
  const retweet = tweetOf({ ...refers('retweeted', '1'), entities }, original);
  expect(hashtagsOf(retweet)).toEqual(['early', 'half']);
  expect(mentionsOf(retweet)).toEqual(['example_lab', 'Answered', 'late']);
  expect(entitiesOf(retweet).urls).toEqual(original.entities.urls);
  expect(hashtagsOf(tweetOf(refers('quoted', '1'), original))).toEqual([]);
});
