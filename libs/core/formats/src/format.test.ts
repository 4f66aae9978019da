import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readLine, toAmbaEvent } from '@amba/tweets';
import { createFormat, matchesTags } from './index.ts';

const receivedAt = Date.parse('2026-11-05T09:30:04Z');
const LINE_BREAK = /[\n\r\v\f\x85\u2028\u2029]/;

function tweetWith(data = {}, tags = ['fashion', 'papers']) {
  const message = {
    data: {
      id: '1800000000000000002',
      text: 'Cut…',
      created_at: '2026-11-05T09:30:00.000Z',
      author_id: '7',
      note_tweet: { text: 'The whole post' },
      public_metrics: { like_count: 0 },
      possibly_sensitive: false,
      geo: { coordinates: { coordinates: [-0.5, 51] } },
      entities: {
        hashtags: [{ tag: 'a' }, {}, { tag: 'b' }],
        urls: [
          { expanded_url: 'https://doi.org/10.1000/1' },
          { expanded_url: 'https://example.org/' },
        ],
      },
      ...data,
    },
    includes: { users: [{ id: '7', username: 'example_reader', name: 'Example Reader' }] },
    matching_rules: tags.map((tag) => ({ id: '1', tag })),
  };
  return readLine(Buffer.from(JSON.stringify(message))).tweet;
}

function create({ fields, format = fields ? 'text' : 'amba-event', delimiter }) {
  delimiter ??= format === 'csv' ? ',' : '|';
  return createFormat({ format, fields: fields?.split(/[, ]+/), delimiter });
}

async function recordOf(settings, tweet = tweetWith()) {
  const received = {
    tweet,
    receivedAt,
    get line() {
      throw new Error('Only the raw format may read the line');
    },
  };
  const [mapped] = await create(settings).map([received]);
  expect(mapped.kind).toBe('record');
  return mapped.record;
}

test('the amba-event is on one line for every reader', async () => {
  const tweet = tweetWith({ text: 'a\u2028b\u2029c\x85d\n' });
  const record = await recordOf({}, tweet);
  expect(record).not.toMatch(LINE_BREAK);
  expect(JSON.parse(record)).toEqual(toAmbaEvent(tweet, receivedAt));
});

test('the raw format gives the very bytes', async () => {
  const line = Buffer.from('{ "data": 1 }');
  expect((await create({ format: 'raw' }).map([{ line }]))[0].record).toBe(line);
});

describe('fields', () => {
  test.each([
    ['created_at, text', '2026-11-05T09:30:00.000Z|Cut…'],
    ['full_text', 'The whole post'],
    ['author_username, author_name', 'example_reader|Example Reader'],
    ['author.public_metrics.followers_count', ''],
    ['links, tags', 'https://doi.org/10.1000/1 https://example.org/|fashion papers'],
    ['links.0', 'https://doi.org/10.1000/1'],
    ['url', 'https://x.com/example_reader/status/1800000000000000002'],
    ['received_at', '2026-11-05T09:30:04.000Z'],
    ['public_metrics.like_count, possibly_sensitive', '0|false'],
    ['public_metrics', '{"like_count":0}'],
    ['entities.hashtags.tag, entities.hashtags.2.tag', '["a","b"]|b'],
    ['withheld.copyright, conversation_id, entities.hashtags.9.tag', '||'],
    ['data.entities.constructor, note_tweet.text.length, data.__proto__', '||'],
  ])('%s', async (fields, record) => {
    expect(await recordOf({ fields })).toBe(record);
  });

  test('a bare tweet still has a time and an address', async () => {
    const tweet = tweetWith({ created_at: undefined, author_id: undefined });
    expect(await recordOf({ fields: 'created_at url author_name' }, tweet)).toBe(
      '2024-06-10T03:00:17.039Z|https://x.com/i/status/1800000000000000002|',
    );
  });

  test('an id from before November 2010 gives no time', async () => {
    const tweet = tweetWith({ id: '23456789013', created_at: undefined });
    expect(await recordOf({ fields: 'id created_at' }, tweet)).toBe('23456789013|');
  });

  test('entities are those of the uncut text, and data.entities as X sent them', async () => {
    const tweet = tweetWith({ note_tweet: { entities: { hashtags: [{ tag: 'late' }] } } });
    const fields = 'entities.hashtags.tag data.entities.hashtags.tag';
    expect(await recordOf({ fields }, tweet)).toBe('["late"]|["a","b"]');
  });

  test('a field that X adds later is reached through "data"', async () => {
    expect(await recordOf({ fields: 'data.mood.kind' }, tweetWith({ mood: { kind: 'new' } }))).toBe(
      'new',
    );
  });

  test.each([
    ['txet', /Unknown field "txet".*"data.txet".*full_text/],
    ['constructor', /Unknown field/],
    ['entities..urls', /empty name/],
    ['entities.urls[0]', /dots alone/],
    ['text.body', /"text" has no fields/],
    ['author_name.first', /"author_name" has no fields/],
  ])('%s is refused at the start', (fields, message) => {
    expect(() => create({ fields })).toThrow(message);
  });
});

test('delimited text survives a naive split, and unescapes to the original', async () => {
  const unit = fc.oneof(
    fc.constantFrom(...'|\\nu"\n\r\t\u2028\x85 ,]^-😀', '\ud83d'),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  const delimiter = fc.constantFrom(...'|\t ,]^-😀');
  const unescape = (cell) => JSON.parse(`"${cell.replaceAll('"', '\\"')}"`);
  await fc.assert(
    fc.asyncProperty(fc.string({ unit }), delimiter, async (text, delimiter) => {
      const record = await recordOf({ fields: 'text lang text', delimiter }, tweetWith({ text }));
      const saved = Buffer.from(record).toString();
      expect(saved).not.toMatch(LINE_BREAK);
      expect(saved.split(delimiter).map(unescape)).toEqual([text, 'und', text]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

describe('CSV', () => {
  test('has a header', async () => {
    const { header } = await create({ format: 'csv', fields: 'id author.name', delimiter: ';' });
    expect(header).toBe('id;author.name');
  });

  test.each([
    ['plain', 'plain'],
    ['say "hi", all', '"say ""hi"", all"'],
    ['two\nlines', '"two\nlines"'],
    ['a\rb', '"a\rb"'],
    ['a;=1+1', '"a;=1+1"'],
    ['=1+1', "'=1+1"],
    ['+1', "'+1"],
    ['-1+1', "'-1+1"],
    ['@example hi', "'@example hi"],
    ['＝1+1', "'＝1+1"],
    [' =1+1', "' =1+1"],
    ['\n=1+1', `"'\n=1+1"`],
    ['\t=1+1', `"'\t=1+1"`],
    ['', '""'],
  ])('writes %j as %j', async (text, record) => {
    expect(await recordOf({ format: 'csv', fields: 'text' }, tweetWith({ text }))).toBe(record);
  });

  test('leaves a negative number a number', async () => {
    const fields = 'geo.coordinates.coordinates.0 withheld lang';
    expect(await recordOf({ format: 'csv', fields })).toBe('-0.5,,und');
  });
});

test('JSON lines keep types, and every key', async () => {
  const fields = 'id tags public_metrics.like_count withheld';
  expect(await recordOf({ format: 'jsonl', fields })).toBe(
    '{"id":"1800000000000000002","tags":["fashion","papers"],"public_metrics.like_count":0,"withheld":null}',
  );
});

test.each([
  [undefined, [], true],
  [['fashion'], [], false],
  [['fashion'], [null, ''], false],
  [['fashion'], ['fashionable'], false],
  [['papers', 'fashion'], ['other', 'fashion'], true],
  [['fashion'], ['amba-twitter:fashion'], true],
])('the filter %j on the tags %j gives %j', (filter, tags, matches) => {
  expect(matchesTags(tweetWith({}, tags), filter)).toBe(matches);
});
