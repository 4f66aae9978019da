import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { splitRecord } from '@amba/tweets';
import { quoteMessage, withPostSpelling } from '../../../../core/tweets/src/samples.fixture.ts';
import { readFiles } from '../reading.fixture.ts';

const read = (record) =>
  readFiles({ file: typeof record === 'string' ? record : JSON.stringify(record) });
const tweetsOf = async (record) => (await read(record)).tweets;

const user = (id) => ({ id, username: `example_${id}`, name: 'Synthetic', pinned_tweet_id: '5' });
const photo = { media_key: '3_1', type: 'photo' };
const poll = { id: '70', options: [] };
const place = { id: 'abc', full_name: 'Nowhere', geo: { type: 'Feature' } };
const mention = { start: 0, end: 9, username: 'example_3' };
const quoted = { id: '1', text: 'Quoted', author_id: '2', attachments: { media_keys: ['3_1'] } };
const quote = {
  id: '10',
  text: 'Quote',
  author_id: '1',
  referenced_tweets: [
    { type: 'quoted', id: '1' },
    { type: 'replied_to', id: '404' },
  ],
  in_reply_to_user_id: '404',
  entities: { mentions: [mention] },
  attachments: { poll_ids: ['70'] },
  geo: { place_id: 'abc' },
};
const page = {
  data: [
    quote,
    { id: '11', text: 'Plain', author_id: '3' },
    { id: '12', text: '', author_id: '9' },
  ],
  includes: {
    users: ['4', '3', '2', '1'].map(user),
    tweets: [{ id: '5', text: 'Unrelated' }, quoted],
    media: [photo, { media_key: '3_2' }],
    polls: [poll],
    places: [place],
  },
  errors: [{ title: 'Not Found Error', value: '404' }],
};

const flatUser = (id) => ({ ...user(id), pinned_tweet: {} });
const flatQuote = {
  ...quote,
  author: flatUser('1'),
  in_reply_to_user: {},
  referenced_tweets: [
    {
      type: 'quoted',
      ...quoted,
      author: flatUser('2'),
      attachments: { media_keys: ['3_1'], media: [photo] },
    },
    { type: 'replied_to', id: '404' },
  ],
  entities: { mentions: [{ ...mention, ...flatUser('3') }] },
  attachments: { poll_ids: ['70'], poll },
  geo: { place_id: 'abc', ...place },
  __twarc: { version: '2' },
};

describe('a page', () => {
  test('gives each tweet only its own includes', async () => {
    const [first, second, withoutAuthor] = await tweetsOf(page);
    expect(first.includes).toEqual({
      users: [expect.objectContaining(user('1')), user('2'), user('3')],
      tweets: [quoted],
      media: [photo],
      polls: [poll],
      places: [place],
    });
    expect(second.includes).toEqual({ users: [expect.objectContaining(user('3'))] });
    expect(withoutAuthor.includes).toEqual({
      users: [expect.objectContaining({ id: '9', username: '' })],
    });
  });

  test('gives the same tweets in either spelling', async () => {
    expect(await tweetsOf(withPostSpelling(JSON.stringify(page)))).toEqual(await tweetsOf(page));
  });

  test.each([
    ['not-tweets', { data: [user('1')], includes: { tweets: [quoted] } }],
    ['not-tweets', { data: [{ id: '1', name: 'A list', owner_id: '2' }] }],
    ['not-tweets', { data: [{ start: '2026-11-05T00:00:00Z', tweet_count: 4 }] }],
    ['not-tweets', { data: [{ id: '1', text: 'Private', event_type: 'MessageCreate' }] }],
    ['not-tweets', { id_str: '1', screen_name: 'example_1', status: { text: '' } }],
    ['empty-page', { meta: { result_count: 0 } }],
    ['empty-page', { data: [] }],
    ['compliance', { id: '1', action: 'delete', created_at: '2026-11-05T00:00:00Z' }],
    ['activity-streams', { id: 'tag:search.twitter.com,2005:1', body: '', postedTime: '' }],
  ])('or record of another kind is the notice %s: %j', (notice, record) => {
    expect(splitRecord(record)).toEqual({ kind: 'notice', notice });
  });
});

describe('a flattened tweet', () => {
  test('is the same as on its page', async () => {
    expect(await tweetsOf(flatQuote)).toEqual([(await tweetsOf(page))[0]]);
  });

  test('keeps its matching rules', async () => {
    const matching_rules = [{ id: '1377000000000000001', tag: null }];
    expect((await tweetsOf({ ...flatQuote, matching_rules }))[0].matching_rules).toEqual(
      matching_rules,
    );
  });
});

const v1User = (id) => ({ id: 1, id_str: id, screen_name: `example_${id}`, followers_count: 7 });
const v1Original = {
  id: 1,
  id_str: '900000000000000001',
  created_at: 'Thu Mar 08 12:38:03 +0000 2018',
  user: v1User('2'),
  text: 'Cut…',
  entities: { urls: [{ expanded_url: 'https://twitter.com/i/web/status/1' }] },
  extended_tweet: {
    full_text: 'All of it',
    entities: { urls: [{ indices: [3, 9], expanded_url: 'https://doi.org/10.5555/a' }] },
    extended_entities: { media: [{ id_str: '8', type: 'video', url: 'https://t.co/v' }] },
  },
};
const v1Retweet = {
  id: 900000000000000000,
  id_str: '900000000000000003',
  created_at: 'Fri Mar 09 01:00:00 +0000 2018',
  user: v1User('1'),
  text: 'RT @example_2: Cut…',
  source: '<a href="https://example.org" rel="nofollow">Example App</a>',
  favorite_count: 2,
  in_reply_to_status_id_str: null,
  entities: { hashtags: [{ text: 'tag', indices: [0, 4] }], urls: [] },
  retweeted_status: v1Original,
  matching_rules: [{ tag: null }],
};

describe('a v1.1 tweet', () => {
  test('becomes v2, with exact ids and the whole text and links of its original', async () => {
    const metrics = { public_metrics: { followers_count: 7 } };
    const [tweet] = await tweetsOf(v1Retweet);
    expect(tweet).toEqual({
      id: '900000000000000003',
      text: 'RT @example_2: Cut…',
      created_at: '2018-03-09T01:00:00.000Z',
      author_id: '1',
      conversation_id: null,
      lang: 'und',
      source: 'Example App',
      public_metrics: { like_count: 2 },
      entities: { hashtags: [{ start: 0, end: 4, tag: 'tag' }] },
      referenced_tweets: [{ type: 'retweeted', id: '900000000000000001' }],
      matching_rules: [{ tag: null }],
      includes: {
        users: [
          { id: '1', username: 'example_1', verified: false, ...metrics },
          { id: '2', username: 'example_2', ...metrics },
        ],
        media: [{ media_key: '7_8', type: 'video' }],
        tweets: [
          {
            id: '900000000000000001',
            text: 'All of it',
            created_at: '2018-03-08T12:38:03.000Z',
            author_id: '2',
            attachments: { media_keys: ['7_8'] },
            entities: {
              urls: [
                { start: 3, end: 9, expanded_url: 'https://doi.org/10.5555/a' },
                { url: 'https://t.co/v' },
              ],
            },
          },
        ],
      },
    });
  });

  test('can both quote and reply', async () => {
    const [tweet] = await tweetsOf({
      id_str: '3',
      full_text: 'Both',
      quoted_status: v1Original,
      in_reply_to_status_id_str: '2',
    });
    expect(tweet).toMatchObject({
      text: 'Both',
      includes: { tweets: [{ text: 'All of it' }] },
      referenced_tweets: [
        { type: 'quoted', id: v1Original.id_str },
        { type: 'replied_to', id: '2' },
      ],
    });
  });

  test('is read from a search response, and without id_str', async () => {
    const tweets = await tweetsOf(
      '{"statuses":[{"id":900000000000000003,"text":"","user":{"id":7}}]}',
    );
    expect(tweets).toMatchObject([{ id: '900000000000000003', author_id: '7' }]);
  });
});

test('no damage to a record of any shape makes reading it throw', async () => {
  const shapes = fc.constantFrom(page, flatQuote, v1Retweet, quoteMessage());
  const changes = fc.array(fc.tuple(fc.nat(80), fc.jsonValue({ maxDepth: 1 })));
  const samples = fc.sample(fc.tuple(shapes, changes), { seed: 1, numRuns: 2000 });
  const lines = samples.map(([shape, entries]) => {
    const replacements = new Map(entries);
    let position = 0;
    return JSON.stringify(shape, (_, value) =>
      replacements.has(++position) ? replacements.get(position) : value,
    );
  });
  // What is thrown becomes a problem of the whole file, without a line number.
  const { tweets, problems } = await read(lines.join('\n'));
  expect(problems.filter((problem) => !/^file:\d/.test(problem))).toEqual([]);
  expect(tweets.length).toBeGreaterThan(1000);
});
