import fc from 'fast-check';
import { expect, test } from 'vitest';
import { line, rig, START } from './collection.fixture.ts';
import { positionAt } from './positions.ts';
import { addTweet, findTweet, removeTweet, rowsOf } from './rows.ts';

const TEXTS = [
  'Flood warning for the Río Grande #flood https://t.co/abc',
  'floods, and a warning: FLOOD! cc @Met_Office',
  '東京都で洪水警報🌊が出ました',
  '京都のiPhone手机 ｶﾀｶﾅ',
  'น้ำท่วมกรุงเทพมหานคร',
  '서울에서 홍수가 났다',
  'Наводнение в Москве ❤️',
  'الفَيَضان في المدينة',
  'दिल्ली में बाढ़',
  'a OR b NEAR c* covid-19',
];

test.each([
  ['flood', [0, 1]],
  ['WARNING flood', [0, 1]],
  ['"flood warning"', [0]],
  ['“flood warning”', [0]],
  ['#flood', [0]],
  ['floo', []],
  ['rio', [0]],
  ['@met_office', [1]],
  ['abc', []],
  ['洪水', [2]],
  ['京都', [2, 3]],
  ['東京都', [2]],
  ['水', [2]],
  ['東都', []],
  ['🌊', [2]],
  ['iphone手', [3]],
  ['カタカナ', [3]],
  ['ท่วม', [4]],
  ['น้ำ', [4]],
  ['서울', [5]],
  ['наводнение', [6]],
  ['❤', [6]],
  ['الفيضان', [7]],
  ['दिल्ली', [8]],
  ['दल', []],
  ['OR', [9]],
  ['NEAR( c* -', [9]],
  ['covid-19', [9]],
])('the words %s find %j', async (words, expected) => {
  const { store, ids } = await rig();
  await store(TEXTS.map((text, id) => line(id, { text })));
  expect(ids({ words })).toEqual(expected);
});

test('no words break the search, and mere punctuation is refused', async () => {
  const { ids } = await rig();
  expect(() => ids({ words: '?! ""' })).toThrow('no word to search for');
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.string({ unit: 'binary' })), (text) => {
      expect(ids({ words: `a ${text}`, tags: [text], langs: [text] })).toEqual([]);
    }),
    { seed: 1 },
  );
});

test('any selection gives what a plain filter gives, oldest first, across pages', async () => {
  const { store, ids } = await rig();
  const tweets = Array.from({ length: 700 }, (_, id) => ({
    id,
    at: START + Math.floor(id / 3) * 500,
    lang: ['en', 'de', 'en-GB'][id % 3],
    tags: ['a', 'a b', 'A'].filter((_, bit) => (id >> bit) & 1),
    text: id % 5 ? 'dry' : 'wet',
  }));
  const lines = tweets.map(({ id, at, lang, tags, text }) =>
    line(id, { created_at: new Date(at).toISOString(), lang, text }, tags),
  );
  await store(lines.slice(360), { queuedAt: 1 });
  await store(lines.slice(0, 360), { queuedAt: 2 });
  const instant = fc.integer({ min: -4, max: 500 }).map((step) => START + step * 250);
  const selections = fc.record(
    {
      since: instant,
      until: instant,
      tags: fc.subarray(['a', 'a b', 'A', 'none'], { minLength: 1 }),
      langs: fc.subarray(['en', 'de', 'en-GB'], { minLength: 1 }),
      words: fc.constantFrom('wet', 'dry'),
      queuedBy: fc.constant(1),
    },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(selections, (selection) => {
      const { since = 0, until = Infinity, tags, langs, words, queuedBy } = selection;
      const wanted = tweets.filter(
        (tweet) =>
          tweet.at >= since &&
          tweet.at < until &&
          (!tags || tweet.tags.some((tag) => tags.includes(tag))) &&
          (!langs || langs.includes(tweet.lang)) &&
          (!words || tweet.text === words) &&
          (!queuedBy || tweet.id >= 360),
      );
      expect(ids(selection)).toEqual(wanted.map(({ id }) => id));
    }),
    { seed: 1 },
  );
});

test('a second with over a million tweets runs over, and they are still found by their time', async () => {
  const { collection, store, ids } = await rig();
  await store([line(0)]);
  const last = findTweet(collection, '0');
  await collection.write(() => {
    removeTweet(collection, last);
    addTweet(collection, positionAt(START) + 999_999, rowsOf(last.tweet, last.line, last));
  });
  await store([line(5, { created_at: new Date(START).toISOString() }), line(1)]);
  expect(ids({ until: START + 1 })).toEqual([0, 5]);
  expect(ids({ since: START + 1 })).toEqual([1]);
});
