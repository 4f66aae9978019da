import { hash, randomBytes } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inflateSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tempDir } from '@amba/testing';
import { line, rig, START } from './collection.fixture.ts';
import { Collection } from './collection.ts';
import { compactSearch } from './compaction.ts';
import { DICTIONARY } from './compression.ts';
import { readStoredCoveredUntil, readStoredGaps, saveHistory } from './history.ts';
import { expireLines } from './retention.ts';
import { findTweet, removeTweet } from './rows.ts';
import { explained, openDatabase } from './sqlite.ts';

const range = (from, count) => Array.from({ length: count }, (_, at) => from + at);

test('a tweet has plain columns, and its line reads back as the manual says', async () => {
  const { collection, store } = await rig();
  const data = {
    text: 'RT @bo: cut…',
    author_id: '7',
    referenced_tweets: [{ type: 'retweeted', id: '1' }],
  };
  const entities = {
    urls: [{ expanded_url: 'https://doi.org/10.1/x' }],
    hashtags: [{ tag: 'Sci' }],
  };
  const includes = {
    users: [{ id: '7', username: 'al' }],
    tweets: [{ id: '1', text: 'whole #Sci', entities }],
  };
  const sent = Buffer.from(` ${line(2, data, ['a', 'b c'], includes)}`);
  await store([sent], { origin: 'search', receivedAt: START + 5000 });
  expect(collection.all('SELECT * FROM tweets')).toEqual([
    {
      position: 1_798_761_602_000_000,
      id: '2',
      source: 'x',
      origin: 'search',
      created_at: '2027-01-01T00:00:02.000Z',
      received_at: '2027-01-01T00:00:05.000Z',
      author_id: '7',
      username: 'al',
      text: 'RT @bo: whole #Sci',
      lang: 'en',
      kind: 'retweet',
      tags: '["a","b c"]',
      links: '["https://doi.org/10.1/x"]',
      hashtags: '["Sci"]',
    },
  ]);
  expect(collection.all('SELECT id FROM embedded')).toEqual([{ id: '1' }]);
  const stored = collection.get('SELECT line, bytes FROM lines, dictionary');
  expect(inflateSync(stored.line, { dictionary: stored.bytes })).toEqual(sent);
});

test('a tweet that comes again is kept once, with the tags of every arrival', async () => {
  const { collection, store, ids } = await rig();
  await store([line(1), line(1), line(2)]);
  await store([line(1, { text: 'later' }, ['b']), line(1, {}, ['c', 'a'])], { origin: 'search' });
  expect(collection.all('SELECT id, text, origin, tags FROM tweets')).toEqual([
    { id: '1', text: 'tweet 1', origin: 'live', tags: '["a","b","c"]' },
    { id: '2', text: 'tweet 2', origin: 'live', tags: '["a"]' },
  ]);
  expect(['a', 'b', 'c'].map((tag) => ids({ tags: [tag] }))).toEqual([[1, 2], [1], [1]]);
  expect(findTweet(collection, '1').line).toEqual(line(1, {}, ['a', 'b', 'c']));
  expect(collection.get('SELECT count(*) AS n FROM matches').n).toBe(4);
});

test('lines that are no tweets are kept once for each time that they were received', async () => {
  const { collection, store } = await rig();
  const lines = [Buffer.from('{"limit":{"track":1}}'), Buffer.of(0xff, 0, 0x7b)];
  for (const receivedAt of [START, START, START + 1]) await store(lines, { receivedAt });
  const rows = collection.all('SELECT kind, line FROM other_lines ORDER BY rowid');
  expect(rows.map(({ kind }) => kind)).toEqual(['limit', 'broken', 'limit', 'broken']);
  expect(Buffer.from(rows[1].line)).toEqual(lines[1]);
});

test('whatever a tweet holds, it is stored, read back and removed without a trace', async () => {
  const { collection, store } = await rig();
  const odd = fc.string({
    unit: fc.oneof(
      fc.string({ unit: 'binary', maxLength: 1 }),
      fc.constantFrom('\0', '\ud83d', '"', '東', 'ก', '#'),
    ),
  });
  const value = fc.oneof(odd, fc.jsonValue({ maxDepth: 2 }));
  const keys = [
    'text',
    'lang',
    'created_at',
    'author_id',
    'entities',
    'referenced_tweets',
    'note_tweet',
  ];
  const data = fc.dictionary(fc.constantFrom(...keys), value);
  const id = fc.stringMatching(/^\d{1,20}$/);
  await fc.assert(
    fc.asyncProperty(
      id,
      data,
      fc.array(odd, { maxLength: 2 }),
      value,
      async (id, data, tags, includes) => {
        const sent = line(0, { ...data, id }, tags, includes);
        await store([sent, sent]);
        const stored = findTweet(collection, id);
        expect(stored.line).toEqual(sent);
        await collection.write(() => removeTweet(collection, stored));
      },
    ),
    { seed: 1, numRuns: 100 },
  );
  collection.run('CREATE VIRTUAL TABLE temp.terms USING fts5vocab(main, search, row)');
  for (const table of ['tweets', 'lines', 'matches', 'embedded', 'terms']) {
    expect(collection.all(`SELECT * FROM ${table}`), table).toEqual([]);
  }
});

test('a deletion keeps its tweet out', async () => {
  const { collection, store, ids } = await rig();
  collection.run(`INSERT INTO deletions VALUES ('2', 'x', 'deleted', NULL, '', '')`);
  await store([line(1), line(2)], { origin: 'import' });
  expect(ids()).toEqual([1]);
});

test('retention goes by the time of receipt, and the file stops growing', async () => {
  const { collection, store, ids } = await rig();
  const pages = [];
  for (const day of range(0, 8)) {
    const receivedAt = START + day;
    const lines = range(150 * day, 150).map((id) =>
      line(id, { text: randomBytes(200).toString('hex').replace(/.{8}/g, '$& ') }),
    );
    await store([...lines, Buffer.from('broken')], { receivedAt });
    while ((await expireLines(collection, receivedAt - 1)) > 0);
    await compactSearch(collection, true);
    pages.push(collection.get('PRAGMA page_count').page_count);
  }
  expect(ids()).toEqual(range(900, 300));
  expect(ids({ tags: ['a'] })).toEqual(range(900, 300));
  expect(collection.all('SELECT kind FROM other_lines')).toHaveLength(2);
  expect(pages[7]).toBeLessThan(1.25 * pages[3]);
});

test('the history outlasts a Redis that starts again from nothing', async () => {
  const { collection, store } = await rig();
  await store([line(1)], { receivedAt: START + 10 });
  const save = (redisCreatedAt, coveredUntil, ...gaps) =>
    saveHistory(collection, { source: 'x', redisCreatedAt, coveredUntil, gaps });
  const [first, second] = [30, 70].map((at) => ({
    id: 1,
    startAt: START + at,
    endAt: START + at + 5,
    cause: 'away',
  }));
  await save(START, undefined);
  await save(START, START + 20);
  await save(START, START + 50, first);
  await save(START, START + 40, { ...first, left: 'too long' });
  await save(START + 60, START + 90, second);
  expect(readStoredGaps(collection)).toEqual([{ ...first, left: 'too long' }, second]);
  expect(readStoredCoveredUntil(collection)).toBe(START + 90);
  const periods = collection
    .all('SELECT start_at, end_at FROM coverage')
    .map((row) => Object.values(row).map((at) => Date.parse(at) - START));
  expect(periods).toEqual([
    [10, 50],
    [90, 90],
  ]);
});

test('only its user can read the file, its log and a new folder', async () => {
  const { path, store } = await rig(join(tempDir(), 'new', 'c.sqlite'));
  await store([line(1)]);
  const modes = [dirname(path), path, `${path}-wal`, `${path}-shm`].map(
    (file) => statSync(file).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
});

test('every commit is synced', async () => {
  const { collection } = await rig();
  expect(collection.get('SELECT * FROM pragma_journal_mode, pragma_synchronous')).toEqual({
    journal_mode: 'wal',
    synchronous: 2,
  });
});

test.each([
  ['CREATE TABLE mine (a)', "another program's database"],
  [
    'CREATE TABLE t (a); PRAGMA application_id = 0x616d6261; PRAGMA user_version = 99',
    'a later amba-twitter',
  ],
  ['', 'Choose another path'],
])('a file that is not ours to write stays as it is: %s', async (sql, message) => {
  const path = join(tempDir(), 'other');
  const database = await openDatabase(path);
  database.exec(sql);
  database.close();
  if (!sql) writeFileSync(path, 'id,text\n'.repeat(100));
  const before = readFileSync(path);
  const failure = await Collection.open(path, { create: true }).catch((error) =>
    explained(error, path),
  );
  expect(failure.message).toContain(message);
  expect(readFileSync(path)).toEqual(before);
});

test('the dictionary, without which no stored line can be read, does not change', () => {
  expect(hash('sha1', DICTIONARY)).toMatchInlineSnapshot(
    `"a2eb7cd1edf8970b220bd5b1b92198c73c694a82"`,
  );
});

test('a rule ends when Redis says so, or with the period of a Redis that forgot it', async () => {
  const { collection } = await rig();
  const rule = (id, fromAt, untilAt) => ({
    id,
    value: 'v',
    tag: 'amba-twitter:a',
    fromAt,
    untilAt,
  });
  const save = (redisCreatedAt, coveredUntil, rules) =>
    saveHistory(collection, { source: 'x', redisCreatedAt, coveredUntil, gaps: [], rules });
  await save(0, 20, [rule('1', 10), rule('2', 10)]);
  await save(0, 50, [rule('1', 10, 30), rule('2', 10)]);
  await save(60, 70, []);
  await save(60, 80, [rule('2', 65)]);
  const rows = collection.all('SELECT * FROM rules ORDER BY start_at, id');
  expect(
    rows.map(({ id, tag, start_at, end_at }) => [
      id,
      tag,
      Date.parse(start_at),
      end_at && Date.parse(end_at),
    ]),
  ).toEqual([
    ['1', 'a', 10, 30],
    ['2', 'a', 10, 50],
    ['2', 'a', 65, null],
  ]);
});
