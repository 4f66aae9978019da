import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { transformerSchema } from '@amba/config';
import { readLine, toAmbaEvent } from '@amba/tweets';
import { tempDir, workspaceRoot } from '@amba/testing';
import { createTransformer, matchesTags } from './index.ts';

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

const create = (config) => createTransformer(transformerSchema.parse(config));

async function recordOf(config, tweet = tweetWith()) {
  return (await create(config)).transform({
    tweet,
    receivedAt,
    get line() {
      throw new Error('Only the raw format may read the line');
    },
  });
}

test('the default is the amba-event, on one line for every reader', async () => {
  const tweet = tweetWith({ text: 'a\u2028b\u2029c\x85d\n' });
  const record = await recordOf({}, tweet);
  expect(record).not.toMatch(LINE_BREAK);
  expect(JSON.parse(record)).toEqual(toAmbaEvent(tweet, receivedAt));
});

test('the raw format gives the very bytes', async () => {
  const line = Buffer.from('{ "data": 1 }');
  expect((await create({ format: 'raw' })).transform({ line })).toBe(line);
});

describe('fields', () => {
  test.each([
    ['created_at, text', '2026-11-05T09:30:00.000Z|Cut…'],
    ['full_text', 'The whole post'],
    ['author_username, author_name', 'example_reader|Example Reader'],
    ['author.public_metrics.followers_count', '0'],
    ['links, tags', 'https://doi.org/10.1000/1 https://example.org/|fashion papers'],
    ['links.0', 'https://doi.org/10.1000/1'],
    ['url', 'https://x.com/example_reader/status/1800000000000000002'],
    ['received_at', '2026-11-05T09:30:04.000Z'],
    ['public_metrics.like_count, possibly_sensitive', '0|false'],
    ['public_metrics', '{"like_count":0}'],
    ['entities.hashtags.tag, entities.hashtags.2.tag', '["a","b"]|b'],
    ['withheld.copyright, conversation_id, entities.hashtags.9.tag', '||'],
    ['entities.constructor, note_tweet.text.length, data.__proto__', '||'],
  ])('%s', async (fields, record) => {
    expect(await recordOf({ fields })).toBe(record);
  });

  test('a bare tweet still has a time and an address', async () => {
    const tweet = tweetWith({ created_at: undefined, author_id: undefined });
    expect(await recordOf({ fields: 'created_at url author_name' }, tweet)).toBe(
      '2024-06-10T03:00:17.039Z|https://x.com/i/status/1800000000000000002|',
    );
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
  ])('%s is refused at the start', async (fields, message) => {
    await expect(create({ fields })).rejects.toThrow(message);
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

describe("a user's module", () => {
  function moduleWith(source, module = join(tempDir(), 'mine.mjs')) {
    writeFileSync(module, source);
    return { module };
  }
  const returning = (body) => recordOf(moduleWith(`export default (tweet) => ${body};`));

  test.each([
    ['tweet.id', '1800000000000000002'],
    ['({ text: "a\\n\\u2028" })', '{"text":"a\\n\\u2028"}'],
    ['[1]', '[1]'],
    ['null', undefined],
    ['undefined', undefined],
  ])('may return %s', async (body, record) => {
    expect(await returning(body)).toBe(record);
  });

  test.each([
    ['"a\\nb"', 'a line break'],
    ['"a\\u2028b"', 'a line break'],
    ['Promise.reject(new Error("late"))', 'a promise'],
    ['false', 'a boolean'],
    ['new Map([[1, 2]])', 'a Map'],
    ['tweet.nothing.here', 'here'],
  ])('fails for the tweet with %s', async (body, message) => {
    await expect(returning(body)).rejects.toThrow(message);
  });

  test.each([
    ['export const named = () => 1;', 'default export'],
    ['export default async () => "a";', 'must not be async'],
    ['throw new Error("no settings");', /Cannot load the module .*mjs: no settings/],
  ])('is refused at the start: %s', async (source, message) => {
    await expect(create(moduleWith(source))).rejects.toThrow(message);
  });

  test('loads once it has been mended', async () => {
    const module = join(tempDir(), 'late.mjs');
    await expect(create({ module })).rejects.toThrow(module);
    await expect(create(moduleWith('throw new Error("broken");', module))).rejects.toThrow(
      'broken',
    );
    expect(await recordOf(moduleWith('export default () => "mended";', module))).toBe('mended');
  });

  test('the example keeps tweets with a DOI', async () => {
    const config = { module: join(workspaceRoot(), 'examples', 'paper-links.mjs') };
    expect(await recordOf(config)).toBe(
      '{"id":"1800000000000000002","by":"example_reader","dois":["10.1000/1"]}',
    );
    expect(await recordOf(config, tweetWith({ entities: undefined }))).toBeUndefined();
  });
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
