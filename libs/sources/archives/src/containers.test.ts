import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import tar from 'tar-stream';
import { describe, expect, test } from 'vitest';
import { ZipFile } from 'yazl';
import { readFiles, valuesOf } from './reading.fixture.ts';

/** The tweet 7 and a delete notice. Node cannot write bzip2. */
const BZIP2 = Buffer.from(
  'QlpoOTFBWSZTWQvTobYAABVbgAAQEAQAkEAALiwESiAAIaUbT1GgzUKGmmABB7xMbdNo6ZsbtnsEGTVnoqP3+QkIVfwu5IpwoSAXp0Ns',
  'base64',
);

const line = (id) => `{"data":{"id":"${id}","text":"Tweet"}}\n`;

function zipOf(files) {
  const zip = new ZipFile();
  for (const [name, content] of Object.entries(files)) zip.addBuffer(Buffer.from(content), name);
  zip.end();
  return buffer(zip.outputStream);
}

function tarOf(files) {
  const pack = tar.pack();
  pack.entry({ name: 'folder/', type: 'directory' });
  for (const [name, content] of Object.entries(files)) pack.entry({ name }, content);
  pack.finalize();
  return buffer(pack);
}

const inFolder = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`all/${name}`, content]));
const CONTAINERS = Object.entries({
  folder: (files) => readFiles(inFolder(files), ['all']),
  zip: async (files) => readFiles({ all: await zipOf(files) }),
  tar: async (files) => readFiles({ all: await tarOf(files) }),
  'tar in gzip': async (files) => readFiles({ all: gzipSync(await tarOf(files)) }),
  'zip in tar': async (files) => readFiles({ all: await tarOf({ 'a.zip': await zipOf(files) }) }),
});

const assigned = (name, records) => `window.YTD.${name} = ${JSON.stringify(records, null, 2)}`;
const LONG = `Tea & biscuits, ${'and more '.repeat(40)}at last https://t.co/a #late`;
const posted = (id_str, full_text) => ({
  tweet: { id_str, full_text, created_at: 'Sun Mar 09 10:22:30 +0000 2025', favorite_count: '7' },
});
const note = (text, more) => ({
  noteTweet: { createdAt: '2025-03-09T10:22:29.000Z', core: { text, ...more } },
});
const accountOf = (username) =>
  assigned('account.part0', [{ account: { accountId: '11', username } }]);
const download = {
  'Your archive.html': '<html>',
  'assets/main.js': '(() => {})()',
  'data/tweets.js': assigned('tweets.part0', [
    posted('1', 'Tea'),
    posted('2', `@example_lab ${LONG.slice(0, 270).replace('&', '&amp;')}… https://t.co/m`),
  ]),
  'data/tweets-part1.js': `${assigned('tweets.part1', [posted('3', 'Later')])};`,
  'data/tweet-headers.js': assigned('tweet_headers.part0', [{ tweet: { tweet_id: '1' } }]),
  'data/like.js': assigned('like.part0', [{ like: { tweetId: '9', fullText: 'Liked' } }]),
  'data/note-tweet.js': assigned('note_tweet.part0', [
    note(`Another post of the thread ${LONG}`),
    note(LONG, {
      hashtags: [{ text: 'late' }],
      urls: [{ shortUrl: 'https://t.co/a', expandedUrl: 'https://example.org/a' }],
    }),
  ]),
  'data/account.js': accountOf('example_reader'),
};

const pageFiles = (id) => ({
  [`data_${id}.json`]: JSON.stringify([
    { id, text: 'Tweet', author_id: `1${id}`, entities: { urls: {} }, referenced_tweets: {} },
  ]),
  [`users_${id}.json`]: JSON.stringify({ users: [{ id: `1${id}`, username: `example_${id}` }] }),
});

describe.each(CONTAINERS)('a %s', (_, read) => {
  test('gives the tweets of its plain and packed files, and passes over the rest', async () => {
    const files = {
      '01/a.json': line(1) + line(2),
      '01/b.json.bz2': Buffer.concat([BZIP2, BZIP2]),
      '02/c.gz': gzipSync(line(3)),
      'README.md': '[![badge](x)] Notes',
      '__MACOSX/._a.json': '\0\x05',
    };
    expect(await read(files)).toMatchObject({
      ids: ['1', '2', '7', '7', '3'],
      problems: [],
      others: ['delete', 'delete', 'other file'],
    });
  });

  test('names a broken member, and reads the next', async () => {
    const files = { 'a.json.bz2': BZIP2.subarray(0, 40), 'b.json': `oops\n${line(1)}` };
    expect(await read(files)).toMatchObject({
      ids: ['1'],
      problems: [
        expect.stringMatching(/a.json.bz2: the bzip2 data is cut/),
        expect.stringMatching(/b.json:1: not a JSON/),
      ],
    });
  });

  test('of an account download gives its tweets, with their author and long texts', async () => {
    const { tweets, ...rest } = await read(download);
    expect(rest).toMatchObject({
      ids: ['3', '1', '2'],
      formats: ['X account download'],
      problems: [],
    });
    expect(tweets.map(valuesOf)).toMatchObject([
      { by: 'example_reader', text: 'Later' },
      { by: 'example_reader', text: 'Tea', at: '2025-03-09T10:22:30.000Z' },
      { by: 'example_reader', text: LONG, links: ['https://example.org/a'], hashtags: ['late'] },
    ]);
    expect(tweets[0].public_metrics).toEqual({ like_count: 7 });
  });

  test('of academictwitteR gives each page its users', async () => {
    const { tweets, ...rest } = await read({ ...pageFiles('1'), ...pageFiles('2') });
    expect(rest).toMatchObject({ formats: ['academictwitteR'], problems: [], others: [] });
    expect(tweets.map(valuesOf)).toMatchObject([{ by: 'example_1' }, { by: 'example_2' }]);
  });
});

describe('an account download', () => {
  const authorsIn = ({ tweets }) => tweets.map((tweet) => valuesOf(tweet).by);

  test('has its author when only the tweets are named', async () => {
    expect(authorsIn(await readFiles(download, ['data/tweets-part1.js']))).toEqual([
      'example_reader',
    ]);
  });

  test('may go on in another zip file', async () => {
    const { 'data/tweets-part1.js': later, ...first } = download;
    const parts = { 1: await zipOf(first), 2: await zipOf({ 'data/tweets-part1.js': later }) };
    expect(authorsIn(await readFiles(parts))).toEqual(Array(3).fill('example_reader'));
  });

  test("without its account says so, and does not take another's", async () => {
    const outcome = await readFiles({ ...download, 'lone/tweets.js': download['data/tweets.js'] }, [
      'data',
      'lone',
    ]);
    expect(authorsIn(outcome).slice(3)).toEqual([undefined, undefined]);
    expect(outcome.problems).toEqual([expect.stringMatching(/^lone.tweets.js:2: .*account.js/)]);
  });

  test('from before 2019 is read', async () => {
    const tweets = [
      {
        id_str: '5',
        text: 'Old',
        created_at: '2008-01-24 00:00:00 +0000',
        user: { id_str: '1', screen_name: 'example_reader' },
      },
    ];
    const outcome = await readFiles({
      a: `Grailbird.data.tweets_2008_01 = \n ${JSON.stringify(tweets)}`,
    });
    expect(outcome.tweets.map(valuesOf)).toMatchObject([
      { by: 'example_reader', at: '2008-01-24T00:00:00.000Z' },
    ]);
  });
});

describe('a container is refused when it', () => {
  test('is cut, after the tweets before the cut', async () => {
    const files = { a: line(1), b: line(2).repeat(100) };
    const { ids, problems } = await readFiles({
      tar: (await tarOf(files)).subarray(0, 2600),
      zip: (await zipOf(files)).subarray(0, 60),
    });
    expect(ids.slice(0, 2)).toEqual(['1', '2']);
    expect(problems).toContainEqual(expect.stringMatching(/^tar: the tar data is cut/));
    expect(problems).toContainEqual(expect.stringMatching(/^zip: the zip data is cut/));
  });

  test('is nested too deeply', async () => {
    const packed = Array(7)
      .fill()
      .reduce((bytes) => gzipSync(bytes), line(1));
    expect((await readFiles({ packed })).problems).toEqual([
      'packed: this is packed over 6 layers deep',
    ]);
  });

  test('unpacks to far more than tweets do', async () => {
    const blanks = gzipSync(Buffer.alloc(2 ** 20, ' '));
    const bomb = gzipSync(Buffer.concat([gzipSync(line(1)), ...Array(2000).fill(blanks)]));
    expect(await readFiles({ bomb, next: line(2) })).toMatchObject({
      ids: ['1', '2'],
      problems: ['bomb: this unpacks to over 1,000 times its size'],
    });
  });

  test('is an Excel workbook', async () => {
    const { problems } = await readFiles({ a: await zipOf({ 'xl/workbook.xml': '<workbook/>' }) });
    expect(problems).toEqual([expect.stringContaining('Excel workbook')]);
  });
});
