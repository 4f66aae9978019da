import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir, workspaceRoot } from '@amba/testing';
import { readMessage } from '@amba/tweets';
import { loadFormat } from './index.ts';

function tweetWith(more) {
  const entities = { urls: [{ expanded_url: 'https://doi.org/10.1000/1' }] };
  const data = { id: '1800000000000000002', author_id: '7', entities, ...more };
  return readMessage({ data, includes: { users: [{ id: '7', username: 'example_reader' }] } })
    .tweet;
}

const create = ({ module }) => loadFormat({ format: 'module', module });

async function recordOf(settings, tweet = tweetWith()) {
  const [mapped] = await (await create(settings)).map([{ tweet }]);
  if (mapped.kind === 'failure') throw new Error(mapped.reason);
  return mapped.record;
}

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
  await expect(create(moduleWith('throw new Error("broken");', module))).rejects.toThrow('broken');
  expect(await recordOf(moduleWith('export default () => "mended";', module))).toBe('mended');
});

test('the example keeps tweets with a DOI', async () => {
  const config = { module: join(workspaceRoot(), 'examples', 'paper-links.mjs') };
  expect(await recordOf(config)).toBe(
    '{"id":"1800000000000000002","by":"example_reader","dois":["10.1000/1"]}',
  );
  expect(await recordOf(config, tweetWith({ entities: undefined }))).toBeUndefined();
});

test('gives each tweet of a batch its own record, skip or failure', async () => {
  const source = 'export default ({ id }) => (id === "1" ? id : id === "2" ? null : id.no.luck);';
  const format = await create(moduleWith(source));
  expect(await format.map(['3', '2', '1'].map((id) => ({ tweet: tweetWith({ id }) })))).toEqual([
    { kind: 'failure', reason: expect.stringContaining('luck') },
    { kind: 'skip' },
    { kind: 'record', record: '1' },
  ]);
});
