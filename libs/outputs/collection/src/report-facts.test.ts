import { expect, test } from 'vitest';
import { DAY, HOUR } from '@amba/common';
import { makeReport, sectionsOf, toMarkdown } from '@amba/report';
import { line, rig, START } from './collection.fixture.ts';
import { saveCheck } from './deletion-checks.ts';
import { saveHistory } from './history.ts';
import { readFacts } from './report-facts.ts';
import { expireLines } from './retention.ts';

const NOW = START + 30 * DAY;
const at = (hours) => START + hours * HOUR;
const reportOn = (collection, period = {}) =>
  makeReport(readFacts(collection, period), period, NOW);
const posted = (id, instant, tags = ['a'], more = {}) =>
  line(id, { created_at: new Date(instant).toISOString(), ...more }, tags);

test('the figures are those of a known collection', async () => {
  const { collection, store } = await rig();
  const retweet = { referenced_tweets: [{ type: 'retweeted', id: '99' }] };
  await store([
    posted(1, at(0)),
    posted(2, at(24) - 1, ['a', 'b']),
    posted(3, at(24), ['b'], retweet),
  ]);
  await store([posted(4, at(11)), posted(1, at(0))], { origin: 'search' });
  await store([posted(5, Date.UTC(2015, 5, 1), [])], { origin: 'import' });
  const search = { fromAt: at(10), remaining: [], pages: 1, found: 2, recovered: 1, missed: [] };
  await saveHistory(collection, {
    source: 'x',
    redisCreatedAt: START,
    coveredUntil: at(40),
    gaps: [
      { id: 1, startAt: at(10), endAt: at(13), cause: 'away', search },
      { id: 2, startAt: at(12), endAt: at(14), cause: 'rule deleted' },
    ],
    rules: [
      { id: 'rule-a', tag: 'amba-twitter:a', value: '#flood', fromAt: at(-1) },
      { id: 'rule-b', tag: 'amba-twitter:b', value: '#rain', fromAt: at(20), untilAt: at(30) },
    ],
  });
  for (const [id, reason] of [
    ['7', 'deleted'],
    ['8', 'protected'],
    ['1', 'scrub_geo'],
  ]) {
    const sql = `INSERT INTO deletions (id, source, reason, noticed_at) VALUES (?, 'x', ?, '2027-01-03T00:00:00.000Z')`;
    collection.run(sql, id, reason);
  }

  await saveCheck(collection, { startedAt: at(48), finishedAt: at(49), asked: 4, imported: false });
  await saveCheck(collection, { startedAt: at(96), asked: 5, imported: true });

  const report = reportOn(collection);
  expect(report).toMatchObject({
    paid: { tweets: 4, usdAtListPrice: 0.02 },
    days: [
      { day: '2015-06-01', total: 1 },
      { day: '2027-01-01', total: 3, byRule: { 1: 3, 2: 1 } },
      { day: '2027-01-02', total: 1, byRule: { 2: 1 } },
    ],
    coverage: { gaps: [{ state: 'searched', recovered: 1, found: 2 }, { state: 'lost' }] },
  });
  expect(toMarkdown(sectionsOf(report)).split('\n\n')[3]).toBe(
    [
      'On 2027-01-31, the collection held 5 tweets posted from 2015-06-01 to 2027-01-02 (UTC), including 1 retweet.',
      "Of these tweets, 3 were received from X's filtered stream, 1 was fetched with X's search and 1 was imported from archives.",
      'The stream covered 90% of the period from 2027-01-01 00:00:00 to 2027-01-02 16:00:00 UTC.',
      'In all, 2 gaps took up 4 h of the period: 1 was searched afterwards for every rule and 1 was not searched and no longer searchable.',
      'The stream was filtered by the rules `#flood` and `#rain`, of which 1 was in force for only part of the period.',
      'Each tweet is counted once, though 1 matched more than one rule.',
      'Search can omit retweets, matches in quoted posts and deleted posts.',
      'How many tweets were missed is unknown.',
      'The last check for deletions was made on 2027-01-03, without imported tweets.',
      'Over the whole collection, 2 tweets were left out as deleted or hidden on X, counting retweets and tweets that others only referred to.',
      `The collection was kept with amba-twitter ${report.madeBy}.`,
    ].join(' '),
  );
});

test('a period has the tweets that export gives, to the millisecond', async () => {
  const { collection, store, ids } = await rig();
  await store([0, 200, 400, 1000, 1600].map((ms, id) => posted(id + 1, START + ms)));
  for (const [since, until] of [
    [200, 1600],
    [201, 1601],
    [0, 1],
    [2000, 3000],
  ]) {
    const period = { since: START + since, until: START + until };
    expect(reportOn(collection, period).tweets.total).toBe(ids(period).length);
  }
  expect(reportOn(collection).tweets).toMatchObject({
    firstPostedAt: START,
    lastPostedAt: START + 1600,
  });
});

test('every page of a large collection is counted once', async () => {
  const { collection } = await rig();
  collection.run(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 45000)
    INSERT INTO tweets SELECT i, i, 'x', 'import', '1970-01-01T00:00:00.000Z', '', '9000000000000000001', '', '', '', 'reply', '', '', '' FROM n`);
  expect(reportOn(collection).tweets).toMatchObject({
    total: 45_000,
    undated: 45_000,
    synthetic: 45_000,
  });
});

test('what the retention has removed is remembered', async () => {
  const { collection, store } = await rig();
  expect(reportOn(collection)).toMatchObject({
    expired: null,
    coverage: null,
    tweets: { total: 0 },
  });
  for (const id of [1, 2, 3]) await store([line(id)], { receivedAt: at(id) });
  for (const hour of [1.5, 2.5, 2.6]) await expireLines(collection, at(hour));
  expect(reportOn(collection)).toMatchObject({
    expired: { tweets: 2, lastReceivedAt: at(2) },
    tweets: { total: 1 },
  });
});
