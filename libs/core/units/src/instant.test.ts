import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseInstant, parsePeriod } from './instant.ts';

const NOW = Date.UTC(2027, 0, 10);

test.each([
  ['7d', '2027-01-03T00:00:00.000Z'],
  ['1.5 h', '2027-01-09T22:30:00.000Z'],
  ['100y', '1970-01-01T00:00:00.000Z'],
  [' 2027-01-31 ', '2027-01-31T00:00:00.000Z'],
  ['2027-01-31 14:00', '2027-01-31T14:00:00.000Z'],
  ['2027-01-31t14:00:05.123456z', '2027-01-31T14:00:05.123Z'],
  ['2027-01-31T14:00:00+05:30', '2027-01-31T08:30:00.000Z'],
  ['2027-01-31 14:00:00 -0800', '2027-01-31T22:00:00.000Z'],
])('%s is %s', (text, iso) => expect(parseInstant(text, NOW)).toBe(Date.parse(iso)));

test.each([
  '',
  '7',
  '2027',
  '3M',
  '-7d',
  '7 parsecs',
  '2027-02-30',
  '2027-13-01',
  '01/02/2027',
  '2027-01-31T25:00Z',
])('"%s" is no time', (since) =>
  expect(() => parsePeriod({ since }, NOW)).toThrow(`--since: "${since}" is not a time`),
);

test('any instant reads back from its ISO form', () => {
  const instants = fc.integer({ min: 0, max: Date.UTC(9999, 0) });
  fc.assert(
    fc.property(instants, (at) => parseInstant(new Date(at).toISOString(), NOW) === at),
    { seed: 1 },
  );
});

test('a period may be open, but not empty', () => {
  expect(parsePeriod({ until: '1d' }, NOW)).toEqual({ until: Date.UTC(2027, 0, 9) });
  expect(() => parsePeriod({ since: '2027-01-01', until: '2027-01-01' }, NOW)).toThrow('earlier');
});
