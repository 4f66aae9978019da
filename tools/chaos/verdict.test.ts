import { describe, expect, it } from 'vitest';
import { judge, type Evidence } from './verdict.ts';

const tweet = (id, postedAt, more = {}) => ({
  id,
  postedAt,
  sent: true,
  searchable: true,
  ...more,
});
const kafka = (ids, torn = 0) => ({ name: 'kafka' as const, ids, torn });
const module = (ids) => ({ name: 'module' as const, ids, torn: 0 });

/** Tweet "a" took the usual path, and a gap spans 100 s to 110 s. */
function judgeWith(change: Partial<Evidence>) {
  return judge({
    posted: [tweet('a', 0)],
    poisoned: new Set(),
    reachedRedis: new Set(['a']),
    outputs: [kafka(['a'])],
    deadLetters: [],
    gaps: [{ fromAt: 100_000, untilAt: 110_000 }],
    wellAt: [0, 101_000],
    attemptsAt: [0],
    timeScale: 1,
    mishaps: [],
    ...change,
  });
}

const alsoPosted = (postedAt, more) => ({ posted: [tweet('a', 0), tweet('b', postedAt, more)] });
const attempts = (count, everyMs) => Array.from({ length: count }, (_, index) => index * everyMs);
const letter = (output) => ({ tweetId: 'a', output });
const poisoned = {
  poisoned: new Set(['a']),
  outputs: [kafka(['a']), module([])],
  deadLetters: [letter('module')],
};

describe('the verdict', () => {
  it.each<[string, Partial<Evidence>]>([
    ['a run without loss', {}],
    ['a tweet in a gap that search omits', alsoPosted(105_000, { searchable: false })],
    ['a dead letter of the module that the tweet broke', poisoned],
    ["attempts at the pace of X's limit", { attemptsAt: attempts(200, 18_000) }],
  ])('accepts %s', (_, change) => {
    expect(judgeWith(change).broken).toEqual([]);
  });

  it.each<[string, Partial<Evidence>]>([
    [
      'kafka: 1 lost that reached Redis',
      { ...alsoPosted(105_000, { searchable: false }), reachedRedis: new Set(['a', 'b']) },
    ],
    ['1 lost outside any gap', alsoPosted(99_999, { searchable: false })],
    ['1 lost outside any gap', alsoPosted(110_001, { sent: false })],
    ['1 lost that search could supply', alsoPosted(105_000, {})],
    ['kafka: 1 repeated', { outputs: [kafka(['a', 'a'])] }],
    ['1 delivered but never posted', { posted: [] }],
    ["1 delivered but not in Redis's files", { reachedRedis: new Set() }],
    ['2 torn', { outputs: [kafka(['a'], 2)] }],
    ['asked for 51 streams', { attemptsAt: attempts(51, 17_999) }],
    ['is false', { wellAt: [101_000, 103_000, 105_000, 107_000] }],
    ['dead letters: 1 that no fault explains', { ...poisoned, poisoned: new Set() }],
    [
      'dead letters: 1 that no fault explains',
      { ...poisoned, outputs: [kafka([])], deadLetters: [letter('kafka')] },
    ],
    ['module: 1 lost that reached Redis', { ...poisoned, deadLetters: [] }],
    ['module: 1 repeated', { ...poisoned, deadLetters: [letter('module'), letter('module')] }],
    ['a worker crashed', { mishaps: ['a worker crashed'] }],
  ])('reports "%s"', (words, change) => {
    const broken = judgeWith(change).broken.map(({ what }) => what);
    expect(broken).toEqual([expect.stringContaining(words)]);
  });

  it('counts each output by itself, and names the tweets', () => {
    const verdict = judgeWith({
      ...alsoPosted(105_000, { searchable: false }),
      outputs: [kafka(['a', 'a', 'a']), { name: 'file', ids: [], torn: 1 }],
    });
    const both = { deadLetters: 0, beyondSearch: 1 };
    expect(verdict).toMatchObject({ posted: 2, reachedRedis: 1 });
    expect(verdict.outputs).toEqual([
      { name: 'kafka', ...both, delivered: 1, lost: 0, repeated: 2, torn: 0 },
      { name: 'file', ...both, delivered: 0, lost: 1, repeated: 0, torn: 1 },
    ]);
    expect(verdict.broken.map(({ ids }) => ids)).toEqual([['a', 'a'], ['a'], []]);
  });
});
