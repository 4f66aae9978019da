import { readLine } from '@amba/tweets';
import { expect, it } from 'vitest';
import { createFormat, createTable, DEFAULT_FIELDS } from './index.ts';

const users = [
  {
    id: '1',
    username: 'reader',
    entities: { url: { urls: [{ expanded_url: 'https://example.org' }] } },
  },
  { id: '2', username: 'lab' },
];
const original = {
  id: '10',
  author_id: '2',
  text: 'Two\r\nlines #a @reader',
  entities: { hashtags: [{ tag: 'a' }], mentions: [{ username: 'reader' }] },
  attachments: { media_keys: ['3_1', '7_2', '3_gone'] },
  public_metrics: { like_count: 9 },
};
const media = [
  { media_key: '3_1', url: 'https://example.org/a.jpg' },
  {
    media_key: '7_2',
    variants: [{ url: 'list' }, { bit_rate: 9, url: 'best' }, { bit_rate: 1, url: 'poor' }],
  },
];
const includes = {
  users,
  tweets: [original],
  media,
  places: [{ id: 'p', full_name: 'Town, Land' }],
};

function received(data) {
  const message = {
    data: { id: '1800000000000000002', author_id: '1', text: 'RT @lab: Two…', ...data },
    includes,
  };
  return { tweet: readLine(Buffer.from(JSON.stringify(message))).tweet, receivedAt: 0 };
}
const refers = (type, id = '10') => ({ referenced_tweets: [{ type, id }] });

function rowOf(fields, data) {
  const table = createTable(fields);
  const cells = table.rowOf(received(data));
  return Object.fromEntries(table.columns.map(({ name }, at) => [name, cells[at]]));
}

it.each([
  [
    { geo: { place_id: 'p' } },
    { kind: 'original', place: 'Town, Land', media: '', retweeted_username: undefined },
  ],
  [
    refers('retweeted'),
    {
      kind: 'retweet',
      retweeted_username: 'lab',
      hashtags: 'a',
      mentions: 'reader',
      media: 'https://example.org/a.jpg best',
    },
  ],
  [refers('retweeted', '99'), { retweeted_username: 'lab' }],
  [refers('quoted'), { kind: 'quote', quoted_username: 'lab', hashtags: '', media: '' }],
  [refers('replied_to'), { kind: 'reply', in_reply_to_username: 'lab' }],
  [{ ...refers('replied_to', '99'), in_reply_to_user_id: '2' }, { in_reply_to_username: 'lab' }],
])('gives the default fields of %j', (data, expected) => {
  expect(rowOf(DEFAULT_FIELDS, data)).toMatchObject(expected);
});

it('types its cells, and invents no count that X did not send', () => {
  const fields =
    'id id created_at possibly_sensitive public_metrics.like_count author.public_metrics.followers_count';
  const data = {
    created_at: '2026-11-05T09:30:00.000Z',
    possibly_sensitive: false,
    public_metrics: { like_count: 0 },
  };
  expect(Object.values(rowOf(fields.split(' '), data))).toEqual([
    '1800000000000000002',
    new Date(data.created_at),
    false,
    0,
    undefined,
  ]);
});

it("gives twarc-csv's columns, in which a retweet has its original's content", () => {
  const row = rowOf(['twarc', 'kind'], refers('retweeted'));
  expect(Object.keys(row)).toHaveLength(85);
  expect(row).toMatchObject({
    'referenced_tweets.retweeted.id': '10',
    retweeted_username: 'lab',
    text: 'Two\\nlines #a @reader',
    'public_metrics.like_count': 9,
    'entities.hashtags': '["#a"]',
    'author.url': 'https://example.org',
    kind: 'retweet',
  });
});

it.each([
  ['public_metrics.likes', 'public_metrics.like_count'],
  ['author.public_metrics.followers', 'author.public_metrics.followers_count'],
  ['entities.urls.0.expandedurl', 'entities.urls.expanded_url'],
  ['entities.hashtag.tag', 'entities.hashtags'],
])('refuses %s and names %s, unless it is written under "data."', (field, nearest) => {
  expect(() => createTable([field])).toThrow(`Did you mean "${nearest}"?`);
  expect(() => createTable([`data.${field}`])).not.toThrow();
});

it('writes CSV with a byte order mark, or without the guard, when asked', () => {
  const write = (options) => {
    const format = createFormat({ format: 'csv', fields: ['text'], delimiter: ',', ...options });
    return [format.header, format.map([received({ text: '@lab' })])[0].record];
  };
  expect(write({})).toEqual(['text', "'@lab"]);
  expect(write({ bom: true, formulaGuard: false })).toEqual(['\ufefftext', '@lab']);
});
