import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { constants, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { lineOf, readLine } from '@amba/tweets';
import { tempDir } from '@amba/testing';
import { readFile } from './archive.ts';
import { createFormats } from './formats/index.ts';
import { MAX_RECORD_BYTES } from './framer.ts';
import { archiveSource, readArchives } from './index.ts';
import { readFiles } from './reading.fixture.ts';

const TEXT = 'Tricky } ] {" \\ 😀 \u2028 \u2029\n';
const message = (id, text = TEXT) => ({ data: { id: String(id), text }, matching_rules: [{}] });
const messages = [1, 2, 3].map((id) => message(id));
const [one, two, three] = messages.map((each) => JSON.stringify(each));
const lines = `${one}\n${two}\n${three}\n`;
const pretty = (value) => JSON.stringify(value, null, 2);
const utf16 = (text) => Buffer.from(text, 'utf16le');

afterEach(() => vi.restoreAllMocks());

/** Reads the contents as files named 0, 1 and so on. A missing content is a missing file. */
const read = (...contents) => readFiles({ ...contents });

const readChunks = (bytes) =>
  readFile({ name: '', bytes, named: true }, createFormats(), { tweet() {} });

const LAYOUTS = Object.entries({
  'JSON lines': lines,
  'a BOM, CRLF, blank lines and no final newline': `\ufeff${one}\r\n\r\n  \r\n${two}\r\n${three}`,
  'joined files that each had a BOM': `\ufeff${one}\n\ufeff${two}\n${three}\n`,
  'objects without line breaks': one + two + three,
  'an array on one line': JSON.stringify(messages),
  'an array with a record on each line': `[\n${one},\n${two},\n${three}\n]\n`,
  'an array on each line': `[${one},${two}]\n[${three}]\n`,
  'a pretty-printed array': pretty(messages).replaceAll('\n', '\r\n'),
  'pretty-printed objects': messages.map(pretty).join('\n'),
  'pretty-printed objects without a break between': messages.map(pretty).join(''),
  'pretty-printing without indentation': pretty(messages).replace(/\n +/g, '\n'),
  'a pretty-printed page': pretty({ data: messages.map(({ data }) => data) }),
  gzip: gzipSync(lines),
  'joined gzip files': Buffer.concat([gzipSync(`${one}\n`), gzipSync(`${two}\n${three}`)]),
  'UTF-16 LE': utf16(`\ufeff${lines}`),
  'UTF-16 BE in gzip': gzipSync(utf16(`\ufeff${lines}`).swap16()),
});

describe.each(LAYOUTS)('%s', (_, content) => {
  test('gives every tweet, with a line that reads as the same tweet', async () => {
    const { items, ...result } = await read(content);
    expect(result).toMatchObject({ ids: ['1', '2', '3'], problems: [] });
    for (const item of items) {
      const [tweet, line] = [item.tweet, lineOf(item)];
      expect(tweet.text).toBe(TEXT);
      expect(line.includes('\n')).toBe(false);
      expect(readLine(line)).toEqual({ kind: 'tweet', tweet });
    }
  });
});

test.each(LAYOUTS)('%s gives every tweet however its bytes arrive', async (_, content) => {
  const sizes = fc.infiniteStream(fc.integer({ min: 1, max: 20 }));
  const property = fc.asyncProperty(sizes, async (chunkSizes) => {
    async function* chunks(bytes) {
      for (let at = 0; at < bytes.length;) {
        yield bytes.subarray(at, (at += chunkSizes.next().value));
      }
    }
    const texts = [];
    vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from(chunks(Buffer.from(content))));
    for await (const batch of readArchives(['-'], () => ({ progress() {}, tweet() {} }))) {
      texts.push(...batch.map(({ tweet }) => tweet.text));
    }
    expect(texts).toEqual([TEXT, TEXT, TEXT]);
  });
  await fc.assert(property, { seed: 1, numRuns: 10 });
});

test('a stream line keeps its own bytes', async () => {
  const line = '{"data": {"id": 1800000000000000003, "text": "\\u00e9"}, "__twarc": {}}';
  const { items, ids } = await read(`${line}\r\n`);
  expect([ids, String(items[0].line)]).toEqual([['1800000000000000003'], line]);
});

describe('damage', () => {
  test('a line cut at any byte is reported by number, first or not, and the rest is read', async () => {
    const bytes = Buffer.from(two);
    for (let length = 1; length < bytes.length; length++) {
      const cut = bytes.subarray(0, length);
      const content = Buffer.concat(
        [cut, `\n${one}\n`, cut, `\n${three}\n`].map((part) => Buffer.from(part)),
      );
      expect(await read(content)).toMatchObject({
        ids: ['1', '3'],
        problems: ['0:1: the record is cut off', '0:3: the record is cut off'],
      });
    }
  });

  const lastLineOf = (text) => text.split('\n').length;
  const cutPretty = pretty(messages[1]).split('\n').slice(0, 3).join('\n');
  test.each([
    ['a line of other text', `${one}\nRate limit reached\n${three}`, /^0:2: not a JSON object/],
    ['a first line without its start', `${two.slice(12)}\n${one}\n${three}`, /^0:1: not a JSON/],
    ['bad JSON', `${one}\n{"data": \x1b[2J]}\n${three}`, /^0:2: .*JSON$/],
    ['a tweet without an id', `${one}\n{"data":{"text":""}}\n${three}`, /^0:2: .*no id/],
    ['a null in an array', `[${one},null,${three}]`, /^0:1: not a JSON object/],
    ['an array without its end', `[${one},\n${three},`, /^0:2: the JSON array is cut off/],
    ['absurd nesting', `${one}\n{"a":${'['.repeat(9e4)}${']'.repeat(9e4)}}\n${three}`, /nested/],
    ['Activity Streams', `${one}\n{"postedTime":""}\n${three}`, /^0:2: Gnip Activity Streams/],
    [
      'a cut pretty-printed object',
      [pretty(messages[0]), cutPretty, pretty(messages[2])].join('\n'),
      new RegExp(`^0:${lastLineOf(pretty(messages[0])) + 1}: the record is cut off`),
    ],
    [
      'a Latin-1 line',
      Buffer.concat(
        [`${one}\n`, Buffer.from('{"a":"é"}\n', 'latin1'), three].map((part) => Buffer.from(part)),
      ),
      /^0:2: not UTF-8/,
    ],
  ])('%s costs only itself', async (_, content, problem) => {
    expect(await read(content)).toMatchObject({
      ids: ['1', '3'],
      problems: [expect.stringMatching(problem)],
    });
  });

  test('a cut gzip file gives every tweet before the cut', async () => {
    const many = Array.from({ length: 5000 }, (_, id) => JSON.stringify(message(id))).join('\n');
    const { ids, ...result } = await read(gzipSync(many, { finishFlush: constants.Z_SYNC_FLUSH }));
    expect(ids).toHaveLength(5000);
    expect(result).toMatchObject({
      problems: ['0: the gzip data is cut or damaged: unexpected end of file'],
    });
  });

  test.each([
    [/ENOENT/, undefined],
    [/UTF-16/, utf16(lines)],
    [/zip data is cut/, Buffer.from('504b03041400', 'hex')],
    [/bzip2 data is cut/, 'BZh91AY&SY'],
    [/xz -dc/, Buffer.from('fd377a585a00', 'hex')],
  ])('a file is refused with %s, and the next is read', async (problem, content) => {
    expect(await read(content, one)).toMatchObject({
      ids: ['1'],
      problems: [expect.stringMatching(problem)],
    });
  });
});

describe('size', () => {
  test('a page of 5 MB on one line is read', async () => {
    const data = Array.from({ length: 500 }, (_, id) => message(id, TEXT.repeat(300)).data);
    const { items, problems } = await read(`${JSON.stringify({ data })}\n{\n`);
    expect(items.filter(({ tweet }) => tweet.text === data[0].text)).toHaveLength(500);
    expect(problems).toEqual(['0:2: the record is cut off']);
  });

  test('a record over the limit is refused, and the next is read', async () => {
    const huge = JSON.stringify(message(2, 'x'.repeat(MAX_RECORD_BYTES)));
    expect(await read(`${huge}\n${three}`)).toMatchObject({
      ids: ['3'],
      problems: ['0:1: the record is over the limit of 32 MB'],
    });
  });

  test('a record of very many small values is refused before it is parsed', async () => {
    expect(await read(`{"data":[${'{},'.repeat(1_000_000)}{}]}\n${three}`)).toMatchObject({
      ids: ['3'],
      problems: ['0:1: the record is over the limit of 1,500,000 values'],
    });
  });

  test("an Elasticsearch response may be over a record's limit", async () => {
    const hits = Array(40).fill({ _source: message(1, 'x'.repeat(2 ** 20)) });
    const { ids, problems } = await read(
      `${pretty({ took: 1, hits: { hits }, after: [1] })}\n${three}`,
    );
    expect([ids.length, ids.at(-1), problems]).toEqual([41, '3', []]);
  });

  test('an array on one line gives tweets long before its end', async () => {
    let chunksRead = 0;
    async function* array() {
      yield Buffer.from('[');
      while (++chunksRead < 1000) yield Buffer.from(`${one},`.repeat(1000));
    }
    await readChunks(array())[Symbol.asyncIterator]().next();
    expect(chunksRead).toBeLessThan(50);
  });
});

test('the source gives stream lines, and ends without a problem after an abort', async () => {
  const path = join(tempDir(), 'tweets');
  writeFileSync(path, lines.repeat(20_000));
  const stop = new AbortController();
  const source = archiveSource([path, path], () => ({ progress() {}, tweet() {} }));
  let tweets = 0;
  for await (const read of source.read(stop.signal)) {
    expect(read.lines).toHaveLength(read.tweets);
    expect(String(read.lines[0])).toMatch(/^{"data".*}$/s);
    tweets += read.tweets;
    stop.abort();
  }
  expect(tweets).toSatisfy((count) => count > 0 && count < 10_000);
});
