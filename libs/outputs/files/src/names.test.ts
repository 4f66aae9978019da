import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { FileNames } from './names.ts';

const at = Date.parse('2026-11-05T09:30:00.250Z');

test.each([
  ['a.txt', 'a.2.txt', 'a.20261105T093000.250Z.2.txt'],
  ['a.b.jsonl.gz', 'a.b.2.jsonl.gz', 'a.b.20261105T093000.250Z.2.jsonl.gz'],
  ['a.gz', 'a.2.gz', 'a.20261105T093000.250Z.2.gz'],
  ['a', 'a.2', 'a.20261105T093000.250Z.2'],
  ['.a', '.a.2', '.a.20261105T093000.250Z.2'],
])('the second writer of %s has %s, rotated to %s', (name, live, rotated) => {
  const names = new FileNames(`/data/${name}`);
  expect(
    [names.live(1), names.live(2), names.rotated(2, at)].map((path) => basename(path)),
  ).toEqual([name, live, rotated]);
  expect(names.rotatedAt(rotated)).toBe(at);
  expect(names.rotatedAt(basename(names.rotated(1, at)))).toBe(at);
});

test.each([
  'a.txt',
  'a.2.txt',
  'a.2.20261105T093000.250Z.txt',
  'ab.20261105T093000.250Z.txt',
  'a.20261105T093000.250Z.txt.gz',
  'a.20261105T093000.250Z.csv',
  'a.20261105T093000.250Z copy.txt',
])('%s is not a rotated file of a.txt', (name) => {
  expect(new FileNames('/data/a.txt').rotatedAt(name)).toBeUndefined();
});
