import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { joinPieces } from '@amba/common';
import { createFormat } from '@amba/formats';
import { readLine } from '@amba/tweets';
import { DeletionFilter } from './filter.ts';

const REASONS = { 1: 'deleted', 2: 'retweet', 5: 'scrub_geo' };
const original = { id: '1', text: 'SECRET', author_id: '8', attachments: { media_keys: ['m'] } };
const includes = {
  users: [{ id: '8', username: 'SECRET' }],
  tweets: [original],
  media: [{ media_key: 'm', url: 'SECRET' }],
};
const refers = (type) => [{ type, id: '1' }];

function received(message) {
  const line = Buffer.from(JSON.stringify(message));
  return { line, tweet: readLine(line).tweet, receivedAt: 0 };
}

const tweetsWith = (text) =>
  [
    { data: original },
    { data: { id: '2', text: 'RT SECRET', referenced_tweets: refers('retweeted') }, includes },
    { data: { id: '3', text, referenced_tweets: refers('quoted') }, includes },
    { data: { id: '4', text } },
    {
      data: { id: '5', text, geo: { place_id: 'SECRET' } },
      includes: { places: [{ id: 'SECRET', full_name: 'SECRET' }] },
    },
  ].map(received);

async function filtered(text, columns, chunkBytes = 7) {
  const stored = { 3: { id: '3', text: '', referenced_tweets: refers('quoted') } };
  const tweetOf = (id) => stored[id] && received({ data: stored[id] }).tweet;
  const filter = new DeletionFilter({ reasonOf: (id) => REASONS[id], tweetOf }, columns);
  const bytes = Buffer.from(text);
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunkBytes)
    chunks.push(bytes.subarray(at, at + chunkBytes));
  return { text: String(await buffer(filter.filter(Readable.from(chunks)))), ...filter.counts };
}

const FIELDS = ['full_text,id,includes.tweets.text,place', 'url,text,includes,geo', 'text,data'];

test.each([
  ...['amba-event', 'raw', 'ids'].map((format) => ({ format })),
  { format: 'csv', fields: ['twarc'], delimiter: ',', bom: true },
  ...['csv', 'text', 'jsonl'].flatMap((format) =>
    FIELDS.map((fields) => ({ format, fields: fields.split(','), delimiter: ';' })),
  ),
])('$format with $fields loses every copy, and nothing else', async (settings) => {
  const format = createFormat(settings);
  const columns = settings.format === 'text' ? settings : undefined;
  const hard = fc.string({ unit: fc.constantFrom(...'a";,\n\r\\é=\u2028'), minLength: 1 });
  const keepsTheRest = fc.asyncProperty(hard, fc.constantFrom('\n', '\r\n'), async (text, end) => {
    const records = format.map(tweetsWith(text)).map(({ record }) => `${joinPieces(record)}${end}`);
    const header = format.header ? format.header + end : '';
    const result = await filtered(header + records.join(''), columns);
    expect(result).toMatchObject({ removed: 2, unreadable: 0 });
    // twarc's columns name a quoted tweet's author, which is not its content.
    const rest = settings.bom ? result.text.replace(',8,SECRET,', '') : result.text;
    expect(rest).not.toContain('SECRET');
    expect(result.text.startsWith(header)).toBe(true);
    expect(result.text).toContain(end + records[3]);
    expect(await filtered(result.text, columns)).toMatchObject({ text: result.text, kept: 3 });
  });
  await fc.assert(keepsTheRest, { seed: 1, numRuns: 10 });
});

test('a file without ids is refused, and a record without one stays', async () => {
  await expect(filtered('text,lang\nhi,en\n')).rejects.toThrow('no tweet ids');
  await expect(filtered('1|a\n')).rejects.toThrow('--fields');
  await expect(filtered('1\n', { fields: ['author_id'] })).rejects.toThrow('neither id nor url');
  await expect(filtered('id\r1\r')).rejects.toThrow('LF');
  expect(await filtered('id,text\n1.2E+18,a\n1,b\n4,c')).toMatchObject({
    text: 'id,text\n1.2E+18,a\n4,c',
    unreadable: 1,
  });
});
