import { describe, expect, it } from 'vitest';
import { generate } from './generate.ts';
import { Candidate } from './match.ts';
import { streamLine } from './render.ts';
import { replayBytes } from './replay.ts';
import { Timeline } from './timeline.ts';
import { activate, makeTweet } from './tweet.ts';

const NOW = Date.UTC(2026, 5, 1);
const line = (tweet) => streamLine(tweet);
const rule = (value) => activate({ id: '1', value });

describe('synthetic tweets', () => {
  const lines = [...generate(2000, 1)];
  const tweets = lines.map((line) => JSON.parse(line).data);

  it('depend on the seed alone', () => {
    expect([...generate(20, 1)]).toEqual(lines.slice(0, 20));
    expect(JSON.parse([...generate(1, 2)][0]).data.text).not.toBe(tweets[0].text);
  });

  it('average about 3 KB', () => {
    expect(Buffer.byteLength(lines.join('')) / lines.length / 1000).toBeCloseTo(3, 0);
  });

  it('have distinct ids that agree with created_at', () => {
    expect(new Set(tweets.map(({ id }) => id)).size).toBe(tweets.length);
    for (const { id, created_at } of tweets) {
      const at = Number(BigInt(id) >> 22n) + 1288834974657;
      expect(at - (at % 1000)).toBe(Date.parse(created_at));
    }
  });

  it('come in every kind, with awkward text', () => {
    const kinds = tweets.map((tweet) => tweet.referenced_tweets?.[0].type);
    expect(new Set(kinds)).toEqual(new Set([undefined, 'retweeted', 'quoted', 'replied_to']));
    expect(tweets.some((tweet) => tweet.note_tweet && !tweet.entities.urls)).toBe(true);
    for (const pattern of [/^=/, /\n/, /\|/, /\u2028/, /\p{Script=Arabic}/u, /🔬/]) {
      expect(tweets.map(({ text }) => text)).toContainEqual(expect.stringMatching(pattern));
    }
  });

  it('count entity offsets in code points', () => {
    for (const { text, entities } of tweets) {
      for (const { start, end, url } of entities.urls ?? []) {
        expect([...text].slice(start, end).join('')).toBe(url);
      }
    }
  });

  it.each([
    ['#fashion', /#fashion/, /^$/],
    ['"haute couture" lang:ja -is:retweet', /^(?=.*haute couture).*"lang":"ja"/s, /"retweeted"/],
    ['from:synthetic_1 has:links', /"username":"synthetic_1"/, /^$/],
    ['url:"example.org/papers" is:quote', /"quoted"/, /"replied_to"/],
    ['silk -#preprint -is:reply -is:quote', /silk/, /#preprint/],
  ])('are made to match %s', (value, present, absent) => {
    for (let sequence = 0; sequence < 100; sequence++) {
      const line = streamLine(makeTweet(1, sequence, NOW, [rule(value)]));
      expect(line).toMatch(present);
      expect(line).not.toMatch(absent);
    }
  });

  it('are not made for a rule that nothing can match', () => {
    expect(makeTweet(1, 0, NOW, [rule('silk -silk'), rule('place:paris')])).toBeUndefined();
  });
});

describe('matching', () => {
  const links = [{ short: 'https://t.co/a', expanded: 'https://dx.doi.org/10.5555/1' }];
  const plain = { author: 'a', lang: 'en', hashtags: [], cashtags: [], mentions: [], links: [] };
  const post = { ...plain, words: ['I like Coca-Cola'], hashtags: ['Drinks'], links };
  const drafts = {
    original: { post },
    retweet: { post, reference: { type: 'retweeted', post } },
    quote: { post: { ...plain, words: ['Look'] }, reference: { type: 'quoted', post } },
  };

  it.each([
    ['original', '"coca cola" #drinks', true, true],
    ['original', 'coc OR "cola coca" OR #drink', false, false],
    ['original', 'url:"doi.org"', true, true],
    ['original', 'url:"oi.org"', false, false],
    ['original', 'url_contains:"oi.org"', true, false],
    ['retweet', 'cola', true, false],
    ['retweet', 'url:"doi.org"', true, true],
    ['retweet', 'url:"doi.org" -cola', false, false],
    ['quote', 'cola', true, false],
  ])('%s against %s: stream %s, search %s', (kind, value, inStream, inSearch) => {
    expect(rule(value).inStream(new Candidate(drafts[kind], 'stream'))).toBe(inStream);
    expect(rule(value).inSearch(new Candidate(drafts[kind], 'search'))).toBe(inSearch);
  });
});

it('keeps only the latest tweets, each as it was posted', () => {
  const timeline = new Timeline(1, 10);
  const posted = Array.from(
    { length: 25 },
    (_, i) => timeline.post(1, [rule(`w${i}`)], NOW + i)[0],
  );
  expect([...timeline.between(0, 25)].map(line)).toEqual(posted.slice(15).map(line));
  expect([NOW, NOW + 21, NOW + 99].map((at) => timeline.firstSince(at))).toEqual([15, 21, 25]);
});

it.each([
  ['{"id":1377649934414049282}\n\n{"cut', '{"id":1377649934414049282}\r\n\r\n{"cut\r\n'],
  [
    '\ufeff{\r\n  "id": 1377649934414049282,\r\n  "t": "é  …"\r\n}\r\n',
    '{"id": 1377649934414049282,"t": "é  …"}\r\n',
  ],
])('replays %j without changing a value', (file, sent) => {
  expect(replayBytes(Buffer.from(file)).toString()).toBe(sent);
});
