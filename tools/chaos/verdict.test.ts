import { describe, expect, it } from 'vitest';
import { BATCH_TWEETS, judge, type Evidence } from './verdict.ts';

const tweet = (id, postedAt, more = {}) => ({
  id,
  postedAt,
  sent: true,
  searchable: true,
  ...more,
});
const copy = (id, receivedAt = 0) => ({ id, receivedAt });
const kafka = (copies, torn = 0) => [{ name: 'Kafka' as const, copies, torn }];
const times = (count, item) => Array.from({ length: count }, () => item);

/** Tweet "a" took the usual path. A gap spans 100 s to 110 s, and a Kafka fault 200 s to 210 s. */
function judgeWith(change: Partial<Evidence>) {
  return judge({
    posted: [tweet('a', 0)],
    reachedRedis: new Set(['a']),
    outputs: kafka([copy('a')]),
    gaps: [{ fromAt: 100_000, untilAt: 110_000 }],
    exposures: [{ fromAt: 200_000, untilAt: 210_000, batches: { Kafka: 1, files: 0 } }],
    attemptsAt: [0],
    timeScale: 1,
    deadLetters: 0,
    crashes: [],
    ...change,
  });
}

const alsoPosted = (postedAt, more) => ({ posted: [tweet('a', 0), tweet('b', postedAt, more)] });
const repeated = (count, receivedAt) => times(count + 1, copy('a', receivedAt));
const attempts = (count, everyMs) => Array.from({ length: count }, (_, index) => index * everyMs);

describe('the verdict', () => {
  it.each<[string, Partial<Evidence>]>([
    ['a run without loss', {}],
    ['a tweet in a gap that search omits', alsoPosted(105_000, { searchable: false })],
    ['a batch repeated by a fault', { outputs: kafka(repeated(BATCH_TWEETS, 205_000)) }],
    ['a repeat whose time was rounded down', { outputs: kafka(repeated(1, 199_000)) }],
    ["attempts at the pace of X's limit", { attemptsAt: attempts(200, 18_000) }],
  ])('accepts %s', (_, change) => {
    expect(judgeWith(change).broken).toEqual([]);
  });

  it.each<[string, Partial<Evidence>]>([
    [
      'Kafka: 1 missing that reached Redis, such as b',
      { ...alsoPosted(105_000, { searchable: false }), reachedRedis: new Set(['a', 'b']) },
    ],
    ['1 missing outside any gap', alsoPosted(99_999, { searchable: false })],
    ['1 missing outside any gap', alsoPosted(110_001, { sent: false })],
    ['1 missing that search could supply', alsoPosted(105_000, {})],
    ['1 repeated beyond', { outputs: kafka(repeated(BATCH_TWEETS + 1, 205_000)) }],
    ['1 repeated beyond', { outputs: kafka(repeated(1, 105_000)) }],
    ['files: 1 repeated', { outputs: [{ name: 'files', copies: repeated(1, 205_000), torn: 0 }] }],
    ['1 delivered but never posted', { posted: [] }],
    ["1 delivered but not in Redis's files", { reachedRedis: new Set() }],
    ['2 torn', { outputs: kafka([copy('a')], 2) }],
    ['asked for 51 streams', { attemptsAt: attempts(51, 17_999) }],
    ['3 lines became dead letters', { deadLetters: 3 }],
    ['a worker crashed: out of memory', { crashes: ['out of memory'] }],
    ['no recovery: no tweets', { stuck: 'no tweets' }],
  ])('reports "%s"', (words, change) => {
    expect(judgeWith(change).broken).toEqual([expect.stringContaining(words)]);
  });

  it('counts each output by itself', () => {
    const verdict = judgeWith({
      ...alsoPosted(105_000, { sent: false }),
      outputs: [...kafka(repeated(2, 0)), { name: 'files', copies: [], torn: 1 }],
    });
    expect(verdict).toMatchObject({ posted: 2, sent: 1, reachedRedis: 1 });
    expect(verdict.outputs).toEqual([
      { name: 'Kafka', delivered: 1, repeated: 2, missing: 1, torn: 0 },
      { name: 'files', delivered: 0, repeated: 0, missing: 2, torn: 1 },
    ]);
  });
});
