import fc from 'fast-check';
import { v5 } from 'uuid';
import { describe, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { joinPieces } from '@amba/common';
import { ambaEventSchema, createdAt, eventJson, readLine, toAmbaEvent, toLine } from './index.ts';
import { quoteMessage, withPostSpelling } from './samples.fixture.ts';

const RECEIVED_AT = Date.parse('2026-11-05T09:30:04.900Z');
const seeded = { seed: 1, numRuns: 1000 };

const read = (line) =>
  readLine(Buffer.from(typeof line === 'string' ? line : JSON.stringify(line)));

function tweetOf(line) {
  const reading = read(line);
  expect(reading).toMatchObject({ kind: 'tweet' });
  return reading.tweet;
}

const eventOf = (line) => toAmbaEvent(tweetOf(line), RECEIVED_AT);

const jsonOf = (reading) => joinPieces(eventJson(reading.tweet, RECEIVED_AT)).toString();

const standIn = (id) => ({
  id,
  username: '',
  verified: false,
  public_metrics: { followers_count: 0 },
});

function pathsIn(value, path = []) {
  if (typeof value !== 'object') return [];
  return Object.keys(value).flatMap((key) => [
    [...path, key],
    ...pathsIn(value[key], [...path, key]),
  ]);
}

function setAt(message, path, value) {
  const owner = path.slice(0, -1).reduce((at, key) => at?.[key], message);
  if (owner && typeof owner === 'object' && !(Array.isArray(owner) && isNaN(path.at(-1)))) {
    owner[path.at(-1)] = value;
  }
  return message;
}

describe('the event', () => {
  test('has every field that Amba reads', () => {
    const { data, includes, matching_rules } = quoteMessage();
    const url = 'twitter://status?id=1800000000000000002';
    expect(eventOf(quoteMessage())).toEqual({
      id: v5(url, v5.URL),
      subj_id: '1800000000000000002',
      obj_id: null,
      occurred_at: '2026-11-05T09:30:00.000Z',
      timestamp: '2026-11-05T09:30:04Z',
      source_id: 'twitter',
      relation_type: 'discusses',
      state: 'unlinked',
      subj: {
        pid: url,
        url,
        title: 'Tweet 1800000000000000002',
        issued: '2026-11-05T09:30:00.000Z',
        author: { url: 'twitter://user?screen_name=example_reader' },
        'original-tweet-url': 'twitter://status?id=1800000000000000001',
        'original-tweet-author': 'twitter://user?screen_name=example_lab',
        'alternative-id': '1800000000000000002',
        data: { ...data, source: '', includes, matching_rules },
      },
      obj: { pid: null },
    });
  });

  test('has the id that the uuid package gives', () => {
    fc.assert(
      fc.property(fc.bigInt({ min: 1n, max: 2n ** 64n }), (id) => {
        const event = eventOf({ data: { id: String(id) } });
        expect(event.id).toBe(v5(`twitter://status?id=${id}`, v5.URL));
      }),
      seeded,
    );
  });

  test('of a bare id has every default, and inherits nothing from the one before', () => {
    eventOf(quoteMessage());
    const { subj } = eventOf({ data: { id: '5' } });
    expect(subj).toMatchObject({
      author: { url: null },
      'original-tweet-url': null,
      'original-tweet-author': null,
    });
    expect(subj.data).toEqual({
      id: '5',
      text: '',
      source: '',
      lang: 'und',
      author_id: null,
      conversation_id: null,
      includes: { users: [standIn(null)] },
      matching_rules: [],
    });
  });

  test("never gives another user's name to an author that X left out", () => {
    const message = { ...quoteMessage(), errors: [{ title: 'Forbidden', value: '11' }] };
    message.includes.users.shift();
    expect(eventOf(message).subj.author.url).toBe('twitter://user?id=11');
  });

  test('always has a user with the id of its author, as the discussion worker needs', () => {
    const message = quoteMessage();
    message.includes.users.shift();
    const { users } = JSON.parse(jsonOf(read(message))).subj.data.includes;
    expect(users).toEqual([message.includes.users[0], standIn('11')]);
  });

  test.each([
    ['29700859247', undefined, '1970-01-01T00:00:00.000Z'],
    ['20', '2006-03-21T20:50:14.000Z', '2006-03-21T20:50:14.000Z'],
    ['300000000000000', undefined, '2010-11-04T21:35:00.230Z'],
  ])('with the early id %s and created_at %s occurred at %s', (id, created_at, expected) => {
    expect(ambaEventSchema.parse(eventOf({ data: { id, created_at } })).occurred_at).toBe(expected);
  });

  test('names the author as the original author of a self-reply', () => {
    const message = setAt(quoteMessage(), ['includes', 'tweets', 0, 'author_id'], '11');
    expect(eventOf(message).subj['original-tweet-author']).toMatch(/=example_reader$/);
  });

  test("completes the author's user object and no other", () => {
    const includes = { users: [{ id: '22' }, { id: '11' }] };
    expect(tweetOf({ ...quoteMessage(), includes }).includes.users).toEqual([
      { id: '22' },
      standIn('11'),
    ]);
  });

  test('has a JSON Schema', () => {
    const { required } = z.toJSONSchema(ambaEventSchema);
    expect(required).toEqual(Object.keys(eventOf(quoteMessage())));
  });

  const FROM_ID = '2024-06-10T03:00:17.039Z';
  test.each([
    ['2026-12-31T23:59:59.999Z', '2026-12-31T23:59:59.999Z'],
    ['2026-11-05T09:30:00Z', '2026-11-05T09:30:00.000Z'],
    ['2026-11-05 11:30:00+02:00', '2026-11-05T09:30:00.000Z'],
    ['Thu Nov 05 09:30:00 +0000 2026', '2026-11-05T09:30:00.000Z'],
    ['2026-11-05T09:30:00', FROM_ID],
    ['2026-13-05T09:30:00.000Z', FROM_ID],
    ['9999-12-31T23:59:59-10:00', FROM_ID],
    ['day 1', FROM_ID],
    [1793871000, FROM_ID],
    [undefined, FROM_ID],
  ])('with created_at %s occurred at %s', (created_at, expected) => {
    const event = eventOf({ data: { id: '1800000000000000002', created_at } });
    expect(event.occurred_at).toBe(expected);
    expect(createdAt(event.subj.data)).toBe(Date.parse(expected));
  });
});

describe('normalising', () => {
  test("puts a long post's links where Amba looks, once, also for an included tweet", () => {
    const [seen, hidden] = ['a', 'b'].map((end) => ({
      expanded_url: `https://example.org/${end}`,
    }));
    const long = { entities: { urls: [seen] }, note_tweet: { entities: { urls: [seen, hidden] } } };
    const tweet = tweetOf({
      data: { id: '2', ...long },
      includes: { tweets: [{ id: '1', note_tweet: long.note_tweet }] },
    });
    expect(tweet.entities.urls).toEqual([seen, hidden]);
    expect(tweet.includes.tweets[0].entities.urls).toEqual([seen, hidden]);
  });

  test('leaves out null link targets', () => {
    const entities = { urls: [{ url: 'https://t.co/a', expanded_url: null, unwound_url: null }] };
    const tweet = tweetOf({ data: { id: '2', entities }, includes: { tweets: [{ entities }] } });
    expect(tweet.entities.urls).toEqual([{ url: 'https://t.co/a' }]);
    expect(tweet.includes.tweets[0].entities.urls).toEqual([{ url: 'https://t.co/a' }]);
  });

  test('keeps every digit of numeric ids, and leaves text and other numbers alone', () => {
    const tweet = tweetOf(
      '{"data": {"id": 1800000000000000003, "author_id": 11, "text": "{\\"id\\": 5}", "valid": 7,' +
        '"edit_history_tweet_ids": [1800000000000000001, 1800000000000000003]},' +
        '"matching_rules": [{"id": 1377000000000000001, "tag": null}]}',
    );
    expect(tweet).toMatchObject({
      id: '1800000000000000003',
      author_id: '11',
      text: '{"id": 5}',
      valid: 7,
      edit_history_tweet_ids: ['1800000000000000001', '1800000000000000003'],
      matching_rules: [{ id: '1377000000000000001', tag: null }],
    });
  });

  test('gives "post" spellings under their "tweet" names', () => {
    const line = JSON.stringify(setAt(quoteMessage(), ['data', 'note_tweet'], { text: 'Long' }));
    expect(withPostSpelling(line)).not.toContain('tweet');
    expect(eventOf(withPostSpelling(line))).toEqual(eventOf(line));
  });

  test('keeps unknown fields, and tags that are null, empty or absent', () => {
    const matching_rules = [{ id: '1', tag: null }, { id: '2', tag: '' }, { id: '3' }];
    const tweet = tweetOf({ data: { id: '1', novel: [{ a: null }] }, matching_rules });
    expect(tweet).toMatchObject({ novel: [{ a: null }], matching_rules });
  });

  const paths = pathsIn(quoteMessage()).filter((path) => !/^data(,id)?$/.test(path.join()));

  function expectSoundEvent(message) {
    const tweet = tweetOf(message);
    const event = toAmbaEvent(tweet, RECEIVED_AT);
    expect(ambaEventSchema.safeParse(event).error).toBeUndefined();
    const json = JSON.parse(JSON.stringify(event));
    expect(JSON.parse(jsonOf(read(message)))).toEqual(json);
    expect(readLine(toLine(tweet)).tweet).toEqual(json.subj.data);
  }

  test('gives a valid event when any one field but the id is missing or null', () => {
    for (const path of paths) {
      for (const value of [undefined, null]) expectSoundEvent(setAt(quoteMessage(), path, value));
    }
  });

  test('gives a valid event whatever the other fields hold', () => {
    const damage = fc.array(fc.tuple(fc.constantFrom(...paths), fc.jsonValue({ maxDepth: 2 })));
    fc.assert(
      fc.property(damage, (changes) => {
        const message = quoteMessage();
        for (const [path, value] of changes) setAt(message, path, value);
        expectSoundEvent(message);
      }),
      seeded,
    );
  });
});

describe('eventJson', () => {
  test('does not serialise a usual tweet again, and gives the same text as if it had', () => {
    const reading = read(quoteMessage());
    const { tweet } = reading;
    const expected = JSON.stringify(toAmbaEvent(tweet, RECEIVED_AT));
    tweet.toJSON = vi.fn();
    expect(jsonOf(reading)).toBe(expected);
    expect(tweet.toJSON).not.toHaveBeenCalled();
  });

  test('reuses no line with bytes that are not UTF-8, or with a Unicode line break', () => {
    const [before, after] = JSON.stringify(quoteMessage())
      .split('Worth')
      .map((part) => Buffer.from(part));
    for (const odd of [Buffer.from([0xff]), Buffer.from('\u2028')]) {
      const { tweet } = readLine(Buffer.concat([before, odd, after]));
      expect(eventJson(tweet, RECEIVED_AT)).toBeTypeOf('string');
    }
  });

  test.each([
    ['spread', (tweet) => ({ ...tweet, text: 'Edited' })],
    ['clone', (tweet) => Object.assign(structuredClone(tweet), { text: 'Edited' })],
  ])('keeps an edit to a %s of the tweet', (_, edit) => {
    const tweet = edit(tweetOf(quoteMessage()));
    expect(JSON.parse(jsonOf({ tweet })).subj.data.text).toBe('Edited');
  });

  test("gives the same event from a line's bytes as from its tweet", () => {
    const paths = [
      ...pathsIn(quoteMessage()).filter((path) => path.length > 1 && path.join() !== 'data,id'),
      ...['source', 'note_tweet', 'note_post', 'includes', 'novel'].map((key) => ['data', key]),
    ];
    const value = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.string({ unit: fc.constantFrom(...'{}",:\\é😀', 'includes', '"data":0') }),
      fc.constantFrom(undefined, { entities: { urls: [{ url: 'https://t.co/b' }] } }),
    );
    const changes = fc.array(fc.tuple(fc.constantFrom(...paths), value), { maxLength: 3 });
    const spacing = fc.constantFrom(0, 1);
    const ways = { reused: 0, serialised: 0 };
    fc.assert(
      fc.property(changes, spacing, (entries, spaces) => {
        const message = quoteMessage();
        for (const [path, value] of entries) setAt(message, path, structuredClone(value));
        const tweet = tweetOf(JSON.stringify(message, null, spaces).replaceAll('\n', ' '));
        ways[Array.isArray(eventJson(tweet, RECEIVED_AT)) ? 'reused' : 'serialised']++;
        expect(JSON.parse(jsonOf({ tweet }))).toEqual(JSON.parse(jsonOf({ tweet: { ...tweet } })));
      }),
      seeded,
    );
    expect(Math.min(ways.reused, ways.serialised)).toBeGreaterThan(200);
  });

  const { data, includes, matching_rules } = quoteMessage();
  const usual = JSON.stringify(quoteMessage());
  const withData = (more) => ({ data: { ...data, ...more }, includes, matching_rules });
  test.each([
    ['spaces', ` ${JSON.stringify(quoteMessage(), null, 1).replaceAll('\n', ' ')} `],
    ['line breaks', JSON.stringify(quoteMessage(), null, 1)],
    ['another key order', { includes, data, matching_rules }],
    ['errors', { ...quoteMessage(), errors: [{ title: 'Forbidden' }] }],
    ['a nested "includes"', withData({ article: { cover: {}, includes: {} } })],
    ['the seam in its text', withData({ text: '},"includes":{"data":0 $& "includes' })],
    ['a text that ends like the key', withData({ text: 'it concludes' })],
    ['matching rules inside data', withData({ matching_rules: 5 })],
    ['a numeric id', usual.replace('"1377000000000000001"', '1377000000000000001')],
    ['post spellings', withPostSpelling(usual)],
    ['a long post', withData({ note_tweet: { entities: { urls: [{ url: 'https://t.co/b' }] } } })],
  ])('is the event on one line for a message with %s', (_, line) => {
    const json = jsonOf(read(line));
    expect(json).not.toContain('\n');
    expect(JSON.parse(json)).toEqual(eventOf(line));
  });
});

describe('a line without a tweet', () => {
  test.each([
    ['disconnect', { errors: [{ title: 'operational-disconnect' }] }],
    ['disconnect', { title: 'ConnectionException', connection_issue: 'TooManyConnections' }],
    ['disconnect', { disconnect: { code: 4 } }],
    ['error', { errors: [{ title: 'Not Found Error' }], data: null }],
    ['delete', { delete: { status: { id_str: '1' } } }],
    ['limit', { limit: { track: 5 } }],
    ['warning', { warning: { code: 'FALLING_BEHIND' } }],
    ['withheld', { status_withheld: { id: 1 } }],
    ['withheld', { user_withheld: { id: 1 } }],
    ['scrub-geo', { scrub_geo: { user_id: 1 } }],
    ['not-tweets', { data: { id: '11', name: 'Synthetic', username: 'example_reader' } }],
    ['unknown', { something_new: true }],
  ])('is the notice %s: %j', (notice, line) => {
    expect(read(line)).toEqual({ kind: 'notice', notice });
  });

  const nested = (levels) => `{"data":{"id":"1","a":${'['.repeat(levels)}${']'.repeat(levels)}}}`;
  test.each([
    ['cut', '{"data":{"id":"1","te', /JSON/],
    ['no object', 'null', /not a JSON object/],
    ['without an id', { data: { text: 'Hello' } }, /no id/],
    ['with a rounded id', '{"data":{"id":1.8e18,"text":""}}', /no id/],
    ['a page', { data: [{ id: '1', text: '' }] }, /import/],
    ['too long a list', { data: { id: '1', a: Array(100_001).fill(0) } }, /over 100,000 items/],
    ['just too deep', nested(99), /nested over 100 levels/],
    ['absurdly deep', nested(200_000), /nested over 100 levels/],
  ])('is broken when %s', (_, line, reason) => {
    expect(read(line)).toEqual({ kind: 'broken', reason: expect.stringMatching(reason) });
  });

  test('is not one that nests right up to the limit', () => {
    expect(read(nested(98)).kind).toBe('tweet');
  });
});
