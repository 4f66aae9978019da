import type { Collection } from './collection.ts';
import { searchRowOf, type PlainColumns } from './rows.ts';

// The search index only marks a removed tweet, and holds its words until it is compacted. FTS5's
// own secure-delete would change the format, after which SQLite before 3.42 cannot even list the
// table's columns, and Datasette refuses the whole file.

/** A merge may keep the marks of a small index, so that one is built anew. */
const FEW_TWEETS = 5000;
const PAGES_AT_ONCE = 200;

/**
 * One short step of rewriting the index without the tweets that were removed before the first step.
 * True once that is done. Their bytes are gone from the disk after a further `emptyLog`.
 */
export function compactSearch(collection: Collection, first: boolean): Promise<boolean> {
  const merge = (pages: number): boolean => {
    const changes = (): number => collection.get<{ n: number }>('SELECT total_changes() AS n')!.n;
    const before = changes();
    collection.run(`INSERT INTO search (search, rank) VALUES ('merge', ?)`, pages);
    return changes() - before >= 2;
  };
  return collection.write(() => {
    if (first && !collection.get(`SELECT 1 FROM tweets LIMIT 1 OFFSET ${FEW_TWEETS}`)) {
      rebuild(collection);
      return true;
    }
    if (first) {
      // An index of one segment would be left as it is, so it gets a second.
      collection.run(`INSERT INTO search (rowid, text) VALUES (-1, 'a')`);
      collection.run(`INSERT INTO search (search, rowid, text) VALUES ('delete', -1, 'a')`);
    }
    // A negative number starts a merge of everything. The second call finds whether work is left.
    merge(first ? -PAGES_AT_ONCE : PAGES_AT_ONCE);
    return !merge(PAGES_AT_ONCE);
  });
}

function rebuild(collection: Collection): void {
  collection.run(`INSERT INTO search (search) VALUES ('delete-all')`);
  const sql = 'SELECT position, text, tags, lang FROM tweets ORDER BY position';
  for (const row of collection.all<PlainColumns & { position: number }>(sql)) {
    const insert = 'INSERT INTO search (rowid, text, tags, lang) VALUES (?, ?, ?, ?)';
    collection.run(insert, row.position, ...searchRowOf(row));
  }
}
