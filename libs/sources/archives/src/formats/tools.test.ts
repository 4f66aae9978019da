import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { joinPieces } from '@amba/common';
import { createFormat, DEFAULT_FIELDS } from '@amba/formats';
import { ambaEventSchema, kindOf, lineOf, readLine, toAmbaEvent } from '@amba/tweets';
import { readFiles, valuesOf } from '../reading.fixture.ts';

// Each tool's record of the same retweet. Its id is above 2^53, and odd.
const [ID, ORIGINAL_ID] = ['1800000000000000003', '1800000000000000001'];
const [ISO, V1_TIME] = ['2024-06-10T03:00:17.000Z', 'Mon Jun 10 03:00:17 +0000 2024'];
const TEXT = 'Q&A, "today"\nat https://t.co/a #papers';
const [ESCAPED, CUT, LINK] = [
  TEXT.replace('&', '&amp;'),
  'RT @example_lab: Q&amp;A…',
  'https://example.org/a',
];
const RETWEET = {
  id: ID,
  at: ISO,
  by: 'example_reader',
  text: `RT @example_lab: ${TEXT}`,
  links: [LINK],
  hashtags: ['papers'],
};

const entities = {
  hashtags: [{ text: 'papers' }],
  urls: [{ url: 'https://t.co/a', expanded_url: LINK }],
};
const v1 = {
  id_str: ID,
  created_at: V1_TIME,
  text: CUT,
  user: { id_str: '11', screen_name: 'example_reader' },
  retweeted_status: {
    id_str: ORIGINAL_ID,
    full_text: ESCAPED,
    entities,
    user: { id_str: '22', screen_name: 'example_lab' },
  },
};

const byUser = (result) => ({ user_results: { result } });
const graphql = {
  rest_id: ID,
  core: byUser({
    rest_id: '11',
    core: { screen_name: 'example_reader' },
    relationship_counts: { followers: 5 },
  }),
  legacy: {
    created_at: V1_TIME,
    full_text: CUT,
    retweeted_status_result: {
      result: {
        __typename: 'TweetWithVisibilityResults',
        tweet: {
          rest_id: ORIGINAL_ID,
          core: byUser({ rest_id: '22', legacy: { screen_name: 'example_lab' } }),
          legacy: { full_text: 'Q&amp;A' },
          note_tweet: { note_tweet_results: { result: { text: TEXT, entity_set: entities } } },
        },
      },
    },
  },
};
const entry = (result) => ({ content: { itemContent: { tweet_results: { result } } } });
const timeline = (...entries) => ({
  data: { home: { instructions: [{ type: 'TimelineAddEntries', entries }] } },
});

const _type = 'snscrape.modules.twitter.Tweet';
const scraped = (text, links) => ({
  _type,
  id: `#${ID}`,
  date: '2024-06-10T03:00:17+00:00',
  [text]: CUT,
  user: { id: 11, username: 'example_reader' },
  hashtags: null,
  retweetedTweet: {
    _type,
    id: `#${ORIGINAL_ID}`,
    [text]: ESCAPED,
    user: { id: 22, username: 'example_lab' },
    hashtags: ['papers'],
    ...links,
  },
});
const snscrape = scraped('rawContent', { links: [{ url: LINK, tcourl: 'https://t.co/a' }] });

const apify = {
  id: ID,
  createdAt: V1_TIME,
  text: CUT,
  inReplyToId: '',
  author: { id: '11', userName: 'example_reader' },
  retweet: {
    id: ORIGINAL_ID,
    text: TEXT,
    fullText: 'Q&amp;A',
    entities,
    author: { id: '22', userName: 'example_lab' },
  },
};
const exported = {
  id: ID,
  created_at: '10/06/24 11:00',
  full_text: CUT,
  screen_name: 'example_reader',
  views_count: null,
  retweeted_status: ORIGINAL_ID,
};
const flat = {
  id: ID,
  screen_name: 'example_reader',
  time: '2024-06-09T23:00:17-04:00',
  text: `RT @example_lab: ${ESCAPED}`,
  link: `https://twitter.com/example_lab/statuses/${ORIGINAL_ID}`,
};
const bare = {
  id: ID,
  created_at: ISO,
  text: CUT,
  author_id: '11',
  referenced_tweets: [{ type: 'retweeted', id: ORIGINAL_ID }],
};
const includes = {
  users: [{ id: '11', username: 'example_reader' }],
  tweets: [
    {
      id: ORIGINAL_ID,
      text: ESCAPED,
      entities: { hashtags: [{ tag: 'papers' }], urls: entities.urls },
    },
  ],
};
const hit = { _index: 'tweets', _id: 'a1', _source: v1 };

const twarcRow = {
  id: ID,
  'referenced_tweets.retweeted.id': ORIGINAL_ID,
  author_id: '11',
  retweeted_user_id: '22',
  retweeted_username: 'example_lab',
  created_at: ISO,
  text: ESCAPED.replace('\n', '\\n'),
  'public_metrics.like_count': '7',
  'entities.hashtags': '["#papers"]',
  'entities.urls': JSON.stringify([LINK]),
  'author.username': 'example_reader',
  'author.verified': 'False',
};
const twitwiRow = {
  id: ID,
  timestamp_utc: '1717988417',
  local_time: '2024-06-10T05:00:17',
  user_screen_name: 'example_reader',
  text: RETWEET.text,
  user_id: '11',
  retweeted_id: ORIGINAL_ID,
  links: LINK,
  hashtags: 'papers',
};

/** JSON lines, in which "#123" stands for a number that JavaScript cannot hold. */
const lines = (...records) =>
  records.map((record) => `${JSON.stringify(record).replace(/"#(\d+)"/g, '$1')}\n`).join('');

function table(rows, separator = ',', newline = '\n') {
  const cell = (text) => (/[",;\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : (text ?? ''));
  return [Object.keys(rows[0]), ...rows.map(Object.values)]
    .map((cells) => cells.map(cell).join(separator) + newline)
    .join('');
}

const read = (file) => readFiles({ file });

describe.each([
  [
    'X GraphQL',
    JSON.stringify(timeline(entry(graphql), { content: { cursorType: 'Bottom' } }), null, 2),
  ],
  ['X GraphQL', lines({ data: { tweetResult: { result: graphql } } })],
  ['X GraphQL', lines({ ...graphql, ...graphql.legacy, __typename: 'Tweet', legacy: null })],
  ['Zeeschuimer', lines({ id: 1, item_id: ID, source_platform: 'twitter.com', data: graphql })],
  [
    'Zeeschuimer',
    lines({
      source_platform: 'twitter.com',
      data: { id: ID, type: 'adaptive', user: v1.user, legacy: { ...graphql.legacy, id_str: ID } },
    }),
  ],
  ['twitter-web-exporter', lines([{ ...exported, metadata: graphql }])],
  ['twitter-web-exporter', table([{ ...exported, metadata: JSON.stringify(graphql) }])],
  [
    'twitter-web-exporter',
    lines([exported]),
    { text: 'RT @example_lab: Q&A…', links: [], hashtags: [] },
  ],
  ['snscrape', lines(snscrape)],
  [
    'snscrape',
    lines({
      ...scraped('content', { outlinks: [LINK] }),
      _type: undefined,
      url: `https://twitter.com/example_reader/status/${ID}`,
    }),
  ],
  ['twscrape', lines({ ...snscrape, id_str: ID, date: '2024-06-10 03:00:17+00:00' })],
  ['Apify', lines([apify])],
  [
    'Apify',
    lines({
      tweets: [{ ...apify, retweet: undefined, retweeted_tweet: apify.retweet }],
      has_next_page: false,
    }),
  ],
  ['flat records', lines([flat]), { links: ['https://t.co/a'] }],
  ['searchtweets', lines(bare, includes, { result_count: 1 })],
  ['Elasticsearch', lines(hit)],
  [
    'Elasticsearch',
    lines({ took: 1, hits: { total: { value: 1 }, hits: [hit] }, aggregations: { a: [{}] } }),
  ],
  ['Elasticsearch', JSON.stringify({ hits: { hits: [hit] } }, null, 2)],
  ['v1.1', lines({ ...v1, quoted_status: 'NaN', id_str: `#${ID}` }).replace('"NaN"', 'NaN')],
  ['twarc-csv', table([twarcRow])],
  ['twarc-csv', `\ufeffsep=;\r\n${table([twarcRow], ';', '\r\n')}`],
  ['twarc-csv', table([twarcRow], '\t', '\r')],
  ['twitwi', table([twitwiRow])],
  ['twitwi', `Collected in June\n\n${table([twitwiRow], ', ')},,\n`],
])('%s (%#)', (format, file, differences = {}) => {
  const expected = { ...RETWEET, ...differences };

  test('gives the right values, also through the line that import queues', async () => {
    const { items, tweets, ...rest } = await read(file);
    expect(rest).toMatchObject({ formats: [format], problems: [], others: [] });
    expect(tweets.map(valuesOf)).toEqual([expected]);
    expect(readLine(lineOf(items[0])).tweet).toEqual(tweets[0]);
    expect(ambaEventSchema.parse(toAmbaEvent(tweets[0], 0)).subj).toMatchObject({
      author: { url: 'twitter://user?screen_name=example_reader' },
      'original-tweet-url': `twitter://status?id=${ORIGINAL_ID}`,
    });
  });
});

test.each([
  ['amba-events', { format: 'amba-event' }],
  ['amba-twitter fields', { format: 'csv', delimiter: ';' }],
  ['amba-twitter fields', { format: 'jsonl' }],
])('what we wrote is read again as %s (%#)', async (name, settings) => {
  const formula = {
    ...v1,
    id_str: '1800000000000000005',
    text: '@example_lab write &amp;lt; for &lt;',
    retweeted_status: undefined,
  };
  const { items, tweets } = await read(lines(v1, formula));
  const fields =
    'id created_at received_at kind author_username full_text links entities.hashtags.tag'.split(
      ' ',
    );
  const format = createFormat({ ...settings, fields });
  const written = await format.map(items.map((item) => ({ ...item, receivedAt: 5000 })));
  const again = await read(
    [format.header ?? '', ...written.map(({ record }) => joinPieces(record))].join('\n'),
  );
  expect(again).toMatchObject({ formats: [name], problems: [], items: [{ receivedAt: 5000 }, {}] });
  expect(again.tweets.map(valuesOf)).toEqual(tweets.map(valuesOf));
  expect(again.tweets.map(kindOf)).toEqual(['retweet', 'original']);
});

/** The tweets of a file as `convert` writes them with these fields. */
async function rowsOf(file, fields) {
  const { items, problems } = await read(file);
  expect(problems).toEqual([]);
  const written = await createFormat({ format: 'jsonl', fields, delimiter: ',' }).map(items);
  return written.map(({ record }) => JSON.parse(joinPieces(record).toString()));
}

const [PHOTO, FILM] = ['https://example.org/a.jpg', 'https://example.org/a.mp4'];

test.each(['csv', 'jsonl'])('our own %s keeps each of its default columns', async (format) => {
  const quote = {
    ...v1,
    text: '@example_desk Look',
    retweeted_status: undefined,
    quoted_status: v1.retweeted_status,
    in_reply_to_status_id_str: '7',
    in_reply_to_user_id_str: '33',
    in_reply_to_screen_name: 'example_desk',
    place: { id: 'p', full_name: '[Old] Town' },
    entities: { media: [{ id_str: '9', type: 'photo', media_url_https: PHOTO }] },
  };
  const file = lines(quote, { ...v1, id_str: '1800000000000000005' });
  const own = createFormat({ format, fields: DEFAULT_FIELDS, delimiter: ',' });
  const written = await own.map((await read(file)).items);
  const saved = [own.header ?? '', ...written.map(({ record }) => joinPieces(record))].join('\n');

  const rows = await rowsOf(saved, DEFAULT_FIELDS);
  expect(rows).toEqual(await rowsOf(file, DEFAULT_FIELDS));
  expect(rows[0]).toMatchObject({
    media: [PHOTO],
    place: '[Old] Town',
    quoted_username: 'example_lab',
    in_reply_to_username: 'example_desk',
  });
});

describe('a file gives what it says:', () => {
  const post = { _type, id: `#${ID}`, rawContent: 'Look', user: { id: 11, username: 'a' } };
  const variants = [
    { url: 'https://example.org/small.mp4', bitrate: 1 },
    { url: FILM, bitrate: 2 },
  ];
  const rtweet = {
    user_id: 'x11',
    status_id: `x${ID}`,
    screen_name: 'example_reader',
    text: 'Look',
    reply_to_status_id: 'NA',
    reply_to_screen_name: 'NA',
    is_retweet: 'TRUE',
    retweet_status_id: `x${ORIGINAL_ID}`,
    retweet_screen_name: 'example_lab',
  };

  test.each([
    [
      "snscrape's pictures, films, place and answered user",
      lines({
        ...post,
        media: [{ fullUrl: PHOTO }, { thumbnailUrl: 'https://example.org/b.jpg', variants }],
        place: { fullName: 'Old Town' },
        inReplyToUser: { id: 33, username: 'example_desk' },
        quotedTweet: { ...post, id: 5, media: [{ fullUrl: 'https://example.org/quoted.jpg' }] },
      }),
      { media: [PHOTO, FILM], place: 'Old Town', in_reply_to_username: 'example_desk' },
    ],
    [
      "snscrape's true id, after JavaScript has rounded its numbers",
      lines({
        ...post,
        url: `https://twitter.com/a/status/${ID}`,
        id: Number(ID),
        conversationId: Number(ID),
        user: { id: Number('1200000000000000101'), username: 'a' },
      }),
      { id: ID, conversation_id: ID, author_id: null, author_username: 'a', kind: 'original' },
    ],
    [
      "twitwi's pictures, films, place and answered user",
      table([
        {
          ...twitwiRow,
          media_urls: `${PHOTO}|${FILM}`,
          media_types: 'photo|video',
          place_name: 'Old Town',
          to_userid: '33',
          to_username: 'example_desk',
        },
      ]),
      { media: [PHOTO, FILM], place: 'Old Town', in_reply_to_username: 'example_desk' },
    ],
    [
      "twitter-web-exporter's films",
      lines([{ ...exported, media: [{ type: 'video', thumbnail: PHOTO, original: FILM }] }]),
      { media: [FILM] },
    ],
    [
      "twarc-csv's link to a picture",
      table([{ ...twarcRow, 'entities.urls': '["pic.twitter.com/a"]' }]),
      { links: ['https://pic.twitter.com/a'] },
    ],
    [
      "rtweet's ids and retweets",
      table([rtweet]),
      {
        id: ID,
        author_id: '11',
        full_text: 'RT @example_lab: Look',
        referenced_tweets: [{ type: 'retweeted', id: ORIGINAL_ID }],
      },
    ],
    [
      'the whole id beside a rounded one',
      table([{ id: '1.8E+18', id_str: ID, screen_name: 'a', text: 'Look' }]),
      { id: ID },
    ],
    [
      'a retweet without its original, in a flat record',
      lines({ ...flat, link: undefined }),
      { kind: 'retweet', retweeted_username: 'example_lab' },
    ],
    [
      'a retweet that was typed by hand',
      lines({ ...flat, link: `https://twitter.com/example_reader/statuses/${ID}` }),
      { kind: 'original' },
    ],
    [
      "the links after the cut of Apify's long posts",
      lines({
        ...apify,
        retweet: undefined,
        entities,
        text: `${TEXT} ${'word '.repeat(60)}https://t.co/late`,
      }),
      { links: [LINK, 'https://t.co/late'] },
    ],
    [
      'a retweet without its original, in Apify',
      lines({ ...apify, retweet: undefined, isRetweet: true }),
      { kind: 'retweet' },
    ],
  ])('%s', async (_, file, expected) => {
    expect(await rowsOf(file, Object.keys(expected))).toEqual([expected]);
  });

  test('a retweet in an account download', async () => {
    const { tweets } = await readFiles({
      'account.js': 'window.YTD.account.part0 = [{"account":{"accountId":"11","username":"a"}}]',
      'tweets.js': `window.YTD.tweets.part0 = ${lines([{ tweet: { id_str: ID, full_text: CUT } }])}`,
    });
    expect(tweets.map(kindOf)).toEqual(['retweet']);
  });
});

test('a line made from a page has nothing that X did not send', async () => {
  const { items } = await read(lines({ data: [bare], includes }));
  expect(JSON.parse(lineOf(items[0]))).toEqual({ data: bare, includes });
});

describe('a text', () => {
  const textOf = async (record) => valuesOf((await read(lines(record))).tweets[0]);
  const post = (more) => ({ rest_id: ID, legacy: { full_text: 'https://t.co/a' }, ...more });

  test('of a long post keeps an escape that its author typed', async () => {
    const note_tweet = { note_tweet_results: { result: { text: 'Write &amp;' } } };
    expect((await textOf(post({ note_tweet }))).text).toBe('Write &amp;');
  });

  test('of an Article has its title', async () => {
    const article = { article_results: { result: { title: 'Title', preview_text: 'Start' } } };
    expect((await textOf(post({ article }))).text).toBe('Title\n\nStart');
  });

  test('gives the hashtags that a scraper missed after the cut', async () => {
    const rawContent = `${'word '.repeat(60)} https://example.org/#top #1 #late`;
    expect((await textOf({ _type, id: 5, rawContent, hashtags: [] })).hashtags).toEqual(['late']);
  });

  test.each([
    ['as it is', { id: ID, text: '"Café"' }, '"Café"'],
    ['with --json-encode-text', { id: `"${ID}"`, text: '"Caf\\u00e9 \\\\n"' }, 'Café \\n'],
    ['in the first versions', { id: ID, text: '"Caf\\u00e9\\n"', referenced_tweets: '' }, 'Café\n'],
  ])('of twarc-csv is read %s', async (_, cells, text) => {
    const { tweets } = await read(table([{ ...cells, 'author.username': 'example_reader' }]));
    expect(tweets.map(valuesOf)).toMatchObject([{ id: ID, by: 'example_reader', text }]);
  });

  test('keeps NaN and what looks like an id', async () => {
    const text = 'It said "id": 5, "depth": NaN \\';
    const { tweets } = await read(
      `{"id":5,"user":{"id":7},"place":NaN,"text":${JSON.stringify(text)}}\n`.repeat(2),
    );
    expect(tweets).toMatchObject([{ text }, { text }]);
  });
});

describe('nothing is misread:', () => {
  test.each([
    { id: '1', text: 'Hello', handle: 'example_reader' },
    { id: '1', text: 'Hello', author: 'example_reader' },
    { id: '1', text: 'Hello', author: { handle: 'example_reader' } },
    { id: '1', text: 'Hello', user: { username: 'example_reader' } },
    { id: '1', author_id: '11', content: 'Hello' },
    { id_str: '1', text: 'Hello', username: 'example_reader' },
    { username: 'example_reader', tweet: 'Hello' },
    { data: { id: '1', body: 'Hello' } },
    { data: [{ id: '1', text: 'Hello', handle: 'example_reader' }] },
    timeline(entry({ rest_id: '1', details: { words: 'Hello' } })),
  ])('%j is reported', async (record) => {
    expect(await read(lines(record))).toMatchObject({
      ids: [],
      problems: [expect.stringMatching(/^file:1: a record of unknown shape, with \w/)],
    });
  });

  test.each([
    ['not-tweets', { source_platform: 'tiktok.com', data: { id: '1', text: 'Hello' } }],
    ['not-tweets', { _type: 'snscrape.modules.twitter.User', id: 1 }],
    ['unavailable', timeline(entry({ __typename: 'TweetTombstone' }))],
    ['empty-page', { noResults: true }],
  ])('another record is counted as %s: %j', async (notice, record) => {
    expect(await read(lines(record))).toMatchObject({ ids: [], problems: [], others: [notice] });
  });

  test('a value of the wrong type is counted by its field', async () => {
    const record = { ...v1, created_at: 'soon', lang: 5, entities: { urls: 'none' }, source: null };
    expect((await read(lines(record))).others.sort()).toEqual([
      'dropped created_at',
      'dropped entities.urls',
      'dropped lang',
    ]);
  });

  test.each([
    [['1.8E+18', '1,8E+18']],
    [['1800000000000010000', '1800000000000020000']],
    [[`${ID}.0`]],
  ])('the rounded ids %j are refused', async (ids) => {
    expect(await read(table(ids.map((id) => ({ ...twarcRow, id }))))).toMatchObject({
      ids: [],
      problems: [expect.stringMatching(/^file: the ids have been rounded, as Excel/)],
    });
  });

  test('rounded ids are refused beside a column of row numbers', async () => {
    const row = { id: '1', tweet_id: '1800000000000010000', screen_name: 'a', text: 'Look' };
    expect((await read(table([row]))).problems).toEqual([expect.stringMatching(/rounded/)]);
  });

  test('a true id may end in zeros, and another rounded id costs only its field', async () => {
    const rows = [twarcRow, { ...twarcRow, id: '1800000000000010000', author_id: '1.2E+18' }];
    expect(await read(table(rows))).toMatchObject({
      ids: [ID, '1800000000000010000'],
      others: ['dropped author_id'],
      tweets: [{}, { author_id: null, includes: { users: [{ username: 'example_reader' }, {}] } }],
    });
  });

  test('a broken row is named, and a table of other columns is not read', async () => {
    const a = `${table([twitwiRow])}5,6\n${table([twitwiRow])}${ID},"cut`;
    expect(
      await readFiles({ a, 'b.csv': 'id,text,handle\n1,Hello,example_reader\n' }),
    ).toMatchObject({
      ids: [ID, ID],
      problems: [
        'a:3: the row has 2 cells, not 9',
        'a:6: the row is cut off, or has a stray quote',
        expect.stringMatching(/^b.csv: a table without .*: id,text,handle$/),
      ],
    });
  });
});

test('no damage to a record ends the reading, or gives an invalid event', async () => {
  const shapes = [
    timeline(entry(graphql)),
    snscrape,
    apify,
    { ...exported, metadata: graphql },
    flat,
    bare,
    includes,
    hit,
    twitwiRow,
    { tweet: v1.retweeted_status },
    { id: ID, full_text: TEXT, links: [LINK], 'author.id': '1' },
  ];
  const changes = fc.array(fc.tuple(fc.nat(40), fc.jsonValue({ maxDepth: 1 })), { maxLength: 3 });
  const damaged = fc
    .sample(fc.tuple(fc.constantFrom(...shapes), changes), { seed: 1, numRuns: 3000 })
    .map(([shape, entries]) => {
      const replacements = new Map(entries);
      let position = 0;
      return JSON.stringify(shape, (_, value) =>
        position++ > 0 && replacements.has(position) ? replacements.get(position) : value,
      );
    });
  const { tweets, problems } = await read(damaged.join('\n'));
  expect(problems.filter((problem) => !/^file:\d/.test(problem))).toEqual([]);
  expect(tweets.length).toBeGreaterThan(1500);
  for (const tweet of tweets) ambaEventSchema.parse(toAmbaEvent(tweet, 0));
});
