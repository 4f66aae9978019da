import { expect, test } from 'vitest';
import { keptCollection, withCollection } from './collection.ts';
import { parseConfig } from './config.ts';
import { requireCollectionPath } from './required.ts';

const parse = (collection, variables = {}) =>
  parseConfig({
    variables: { AMBA_DATA_DIR: '/data', ...variables },
    settings: { collection, outputs: { a: { file: 'a.txt' } } },
    origin: '',
    baseDir: '/base',
  });

test.each([
  [undefined, undefined, '/data/collection.sqlite', '/v.sqlite'],
  [null, undefined, '/data/collection.sqlite', '/v.sqlite'],
  [true, undefined, '/data/collection.sqlite', '/v.sqlite'],
  [false, undefined, undefined, undefined],
  [{ path: 'c.sqlite' }, '/base/c.sqlite', '/base/c.sqlite', '/base/c.sqlite'],
])('%j is kept at %s by run, %s by up and %s with the variable', (setting, ...paths) => {
  const configs = [
    parse(setting),
    withCollection(parse(setting)),
    parse(setting, { AMBA_COLLECTION: '/v.sqlite' }),
  ];
  expect(configs.map((config) => keptCollection(config)?.path)).toEqual(paths);
});

test('a retention without a path suits up, and is refused by run', () => {
  const config = parse({ retention: '1d' });
  expect(keptCollection(withCollection(config)).retention).toBe(86_400_000);
  expect(() => requireCollectionPath(config)).toThrow('collection.path is not set');
});

test.each([
  ['off', 'collection: must be false'],
  [{ retention: 30 }, 'collection.retention: needs a positive number and a unit'],
  [{ path: 'a.txt' }, 'collection.path: is also the file of the output a'],
])('%j is refused', (setting, message) => expect(() => parse(setting)).toThrow(message));
