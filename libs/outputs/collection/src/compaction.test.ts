import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { line, rig } from './collection.fixture.ts';
import { compactSearch } from './compaction.ts';
import { findTweet, removeTweet } from './rows.ts';

const WORDS = ['xylophonist', 'quizzically', 'jabberwocky', 'zeppelinists'];

test.each([4, 6000])(
  'of %d tweets, removed ones leave no byte in the file or its log',
  async (count) => {
    const { collection, store, ids, path } = await rig();
    const lines = Array.from({ length: count }, (_, id) =>
      line(id, { text: WORDS[id] ?? `w${id}` }),
    );
    while (lines.length > 0) await store(lines.splice(0, 500));
    const holds = (bytes) =>
      [path, `${path}-wal`].some((file) => readFileSync(file).includes(bytes));

    for (const [id, word] of WORDS.entries()) {
      const sql = 'SELECT line FROM lines JOIN tweets USING (position) WHERE id = ?';
      // The index leaves out the letters that a word shares with the one before.
      const traces = [word.slice(2), collection.get(sql, `${id}`).line];
      expect(traces.map(holds)).toEqual([true, true]);
      await collection.write(() => removeTweet(collection, findTweet(collection, `${id}`)));
      for (let first = true; !(await compactSearch(collection, first)); first = false);
      expect(collection.emptyLog()).toBe(true);
      expect(traces.map(holds)).toEqual([false, false]);
      expect(ids({ langs: ['en'] })).toHaveLength(count - id - 1);
    }
    // The format that SQLite before 3.42 reads.
    expect(collection.get(`SELECT v FROM search_config WHERE k = 'version'`).v).toBe(4);
    expect(collection.get('PRAGMA integrity_check').integrity_check).toBe('ok');
  },
);
