import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { expect, it, vi } from 'vitest';
import yauzl from 'yauzl';
import { encodeParquet } from './parquet.ts';
import { encodeWorkbook } from './xlsx.ts';

const columns = Object.entries({
  id: 'text',
  at: 'time',
  likes: 'integer',
  verified: 'boolean',
}).map(([name, type]) => ({ name, type }));
const row = ['1800000000000000002', new Date('2026-11-05T18:00Z'), 0, true];

async function* pagesOf(...pages) {
  yield* pages;
}

/** The workbook's files by name. */
async function workbook(pages, warn, ...limits) {
  const zip = await promisify(yauzl.fromBuffer)(
    await buffer(encodeWorkbook(columns, pages, warn, ...limits)),
  );
  const entries = [];
  await new Promise((resolve) =>
    zip.on('entry', (entry) => entries.push(entry)).on('end', resolve),
  );
  const read = async (entry) =>
    String(await buffer(await promisify(zip.openReadStream.bind(zip))(entry)));
  return Object.fromEntries(
    await Promise.all(entries.map(async (entry) => [entry.fileName, await read(entry)])),
  );
}

/** Undoes XML's escapes and then those of ECMA-376's ST_Xstring. */
const textsIn = (xml) =>
  [...xml.matchAll(/<t [^>]*>([^<]*)<\/t>/g)].map(([, text]) =>
    text
      .replace(/&(amp|lt|gt);/g, (_, name) => ({ amp: '&', lt: '<', gt: '>' })[name])
      .replace(/_x([\da-f]{4})_/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16))),
  );

it('writes ids as text, times as dates, and never a formula', async () => {
  const sheet = (await workbook(pagesOf([row, ['=1+1']])))['xl/worksheets/sheet1.xml'];
  expect(textsIn(sheet).slice(4)).toEqual([row[0], '=1+1']);
  expect(sheet).toContain('<c s="2"><v>46331.75</v></c><c><v>0</v></c><c t="b"><v>1</v></c>');
  expect(sheet).not.toContain('<f>');
});

it('keeps any text, in characters that XML allows', async () => {
  const unit = fc.oneof(
    fc.constantFrom('_x000D_', '_', '\r', '\0', '\ud83d', '\uffff', ']]>', '&amp;'),
    fc.string({ unit: 'binary' }),
  );
  const texts = fc
    .sample(fc.string({ unit, minLength: 1 }), { seed: 1, numRuns: 500 })
    .filter(Boolean);
  const sheet = (await workbook(pagesOf(texts.map((text) => [text]))))['xl/worksheets/sheet1.xml'];
  expect(textsIn(sheet).slice(4)).toEqual(texts);
  expect(sheet).not.toMatch(/[^\t\n\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u);
});

it("goes on in further sheets, each with the header, and says when it cuts a cell at Excel's limit", async () => {
  const warn = vi.fn();
  const files = await workbook(
    pagesOf([['a'], ['b'], ['c']], [['d'], ['x'.repeat(40_000)]]),
    warn,
    3,
  );
  const sheets = [1, 2, 3].map((sheet) => textsIn(files[`xl/worksheets/sheet${sheet}.xml`]));
  expect(sheets.map((texts) => texts.slice(3))).toEqual([
    ['verified', 'a', 'b'],
    ['verified', 'c', 'd'],
    ['verified', `${'x'.repeat(32_766)}…`],
  ]);
  expect(files['xl/workbook.xml'].match(/<sheet /g)).toHaveLength(3);
  expect(warn.mock.calls).toEqual([[expect.stringContaining('characters: 1.')]]);
});

it('goes on in a further sheet once one has too many bytes', async () => {
  const long = '洪'.repeat(400);
  const files = await workbook(
    pagesOf([['a']], [[long]], [['b'], ['c']], [['d']]),
    vi.fn(),
    9,
    1000,
  );
  const sheets = Object.entries(files).filter(([name]) => name.startsWith('xl/worksheets/'));
  expect(sheets.map(([, xml]) => textsIn(xml).slice(4))).toEqual([
    ['a', long],
    ['b', 'c', 'd'],
  ]);
});

it('fails a workbook whose rows fail', async () => {
  async function* failing() {
    yield [row];
    throw new Error('no more');
  }
  await expect(workbook(failing())).rejects.toThrow('no more');
});

it.each([0, 1, 45_000])('writes %i typed rows of Parquet, a group at a time', async (count) => {
  const rows = Array.from({ length: count }, (_, at) => (at % 2 ? [`${at}`] : row));
  const pages = Array.from({ length: 9 }, (_, at) => rows.slice(at * 5000, (at + 1) * 5000));
  const file = new Uint8Array(await buffer(encodeParquet(columns, pagesOf(...pages)))).buffer;
  expect(parquetMetadata(file).row_groups).toHaveLength(Math.ceil(count / 20_000));
  const read = await parquetReadObjects({ file });
  expect(read.map(({ id }) => id).join()).toBe(rows.map(([id]) => id).join());
  expect(read.slice(0, 2).map(Object.values)).toEqual(
    [
      [row[0], row[1], 0n, true],
      ['1', null, null, null],
    ].slice(0, count),
  );
});
