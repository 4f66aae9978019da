import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { checkStore } from './check-store.ts';
import { line, rig } from './collection.fixture.ts';
import { idsAfter } from './deletion-checks.ts';
import { applyDeletions, markPublished, unpublishedDeletions } from './deletions.ts';
import { OPERATIONS } from './operations.ts';
import { findTweet } from './rows.ts';

const range = (from, count) => Array.from({ length: count }, (_, at) => from + at);
const refers = (type, id) => ({ referenced_tweets: [{ type, id: String(id) }] });
const embeds = (id, text) => ({ tweets: [{ id: String(id), text }] });

async function remove(collection, ids, reason = 'deleted') {
  const thread = { call: async (name, ...args) => OPERATIONS[name](collection, ...args) };
  let left = ids.map((id) => ({ id: String(id), reason }));
  for (let applied; left.length > 0; left = left.slice(applied.done)) {
    applied = await applyDeletions(collection, left, applied?.position);
  }
  await checkStore(collection.path, thread, async () => {}).wipe();
}

test('a deleted tweet leaves with its retweets and copies, and nothing brings it back', async () => {
  const { collection, store, ids } = await rig();
  const lines = [
    line(1, { text: 'secret' }),
    ...range(10, 250).map((id) => line(id, { text: 'RT secret', ...refers('retweeted', 1) })),
    ...range(300, 250).map((id) => line(id, refers('quoted', 1), ['a'], embeds(1, 'secret'))),
    line(1, { text: 'secret' }).subarray(0, 40),
  ];
  await store(lines);
  await remove(collection, [1]);
  const later = line(600, refers('quoted', 1), ['a'], embeds(1, 'secret'));
  for (const origin of ['import', 'replay', 'live']) {
    await store([...lines, later], { origin, receivedAt: Date.now() + 1000 });
  }
  expect(ids()).toEqual([...range(300, 250), 600]);
  for (const id of ids()) expect(`${findTweet(collection, `${id}`).line}`).not.toContain('secret');
  expect(ids({ words: 'secret' })).toEqual([]);
  expect(collection.all('SELECT * FROM other_lines')).toEqual([]);
  expect(collection.all('SELECT reason, count(*) AS n FROM deletions GROUP BY 1')).toEqual([
    { reason: 'deleted', n: 1 },
    { reason: 'retweet', n: 250 },
  ]);
});

test('a protected tweet comes back only when X itself sends it again', async () => {
  const { collection, store, ids } = await rig();
  await store([line(1)]);
  await remove(collection, [1], 'protected');
  await store([line(1)], { origin: 'import', receivedAt: Date.now() + 1000 });
  await store([line(1)], { origin: 'live', receivedAt: Date.now() - 60_000 });
  expect(ids()).toEqual([]);
  await store([line(1)], { origin: 'live', receivedAt: Date.now() + 1000 });
  expect(ids()).toEqual([1]);
});

test('asks about imported and synthetic tweets only in their scope', async () => {
  const { collection, store } = await rig();
  const author = { id: '9000000000123456789', username: 'synthetic_7' };
  await store([
    line(1, refers('quoted', 2)),
    line(5, { author_id: author.id }, [], { users: [author] }),
  ]);
  await store([line(3, refers('quoted', 4))], { origin: 'import' });
  const ask = (imported, synthetic) => idsAfter(collection, '', { imported, synthetic });
  expect(ask(false, false)).toEqual({ ids: ['1', '2'], skipped: 1 });
  expect(ask(true, false)).toEqual({ ids: ['1', '2', '3', '4'], skipped: 1 });
  expect(ask(true, true)).toEqual({ ids: ['5'], skipped: 4 });
  await remove(collection, [2]);
  expect(ask(false, false).ids).toEqual(['1']);
});

test('a deletion waits for each topic, and again once it says more', async () => {
  const { collection } = await rig();
  await remove(collection, [1], 'scrub_geo');
  const sent = unpublishedDeletions(collection, 'a');
  expect(sent).toMatchObject([{ id: '1', action: 'remove_place' }]);
  await markPublished(collection, sent, 'a');
  expect(unpublishedDeletions(collection, 'a')).toEqual([]);
  expect(unpublishedDeletions(collection, 'b')).toEqual(sent);
  await remove(collection, [1]);
  await markPublished(collection, sent, 'a');
  expect(unpublishedDeletions(collection, 'a')).toMatchObject([{ id: '1', action: 'remove' }]);
});

test('no byte of a removed tweet stays in the file, its log or its index', async () => {
  const { collection, path, store } = await rig();
  const noise = (seed, length) =>
    range(0, length).map((at) => hash('sha1', `${seed} ${at}`).slice(0, 20));
  const wordsOf = (id) => noise(id, 1 + ((id * 7) % 13));
  // Out of order and in rounds, so that SQLite moves rows from page to page before they are removed.
  const all = range(1, 1500).sort((a, b) => noise(a, 1)[0].localeCompare(noise(b, 1)[0]));
  for (let at = 0; at < all.length; at += 100) {
    await store(
      all.slice(at, at + 100).map((id) => {
        const text = wordsOf(id).join(' ');
        return line(id, { text, source: noise(-id, 1 + (id % 90)).join('') });
      }),
    );
  }
  const rows = collection.all('SELECT id, line FROM tweets JOIN lines USING (position)');
  const compressed = new Map(rows.map(({ id, line }) => [Number(id), Buffer.from(line)]));
  /** The tweets of which the files hold the end of a word, or 16 bytes of the compressed line. */
  function traced(ids) {
    const files = [path, `${path}-wal`].filter(existsSync).map((file) => readFileSync(file));
    const owners = new Map();
    for (const id of ids) {
      for (const word of wordsOf(id)) owners.set(word.slice(-16), id);
      const bytes = compressed.get(id).toString('latin1');
      for (let at = 80; at + 16 < bytes.length - 24; at += 16) owners.set(bytes.substr(at, 16), id);
    }
    const starts = new Set(
      [...owners.keys()].map((key) => Buffer.from(key, 'latin1').readInt32LE() >> 2),
    );
    const found = new Set();
    for (const file of files) {
      for (let at = 0; at + 16 <= file.length; at++) {
        if (starts.has(file.readInt32LE(at) >> 2))
          found.add(owners.get(file.toString('latin1', at, at + 16)));
      }
    }
    return ids.filter((id) => found.has(id));
  }
  const rounds = range(0, 3).map((round) => all.filter((id) => id % 4 === round));
  for (const ids of rounds) await remove(collection, ids);
  const kept = all.filter((id) => id % 4 === 3);
  expect(traced(all)).toEqual(kept);
  expect(collection.get('PRAGMA integrity_check')).toEqual({ integrity_check: 'ok' });
});
