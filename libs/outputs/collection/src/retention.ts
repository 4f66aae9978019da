import type { Collection } from './collection.ts';
import { removeTweet, STORED_COLUMNS, storedTweet, type StoredRow } from './rows.ts';
import { storedTime } from './schema.ts';

/** Few enough that the parsers never wait long for the write lock. */
const LINES_AT_ONCE = 200;

/**
 * Removes some of the lines received before this instant, and gives how many. New lines take their
 * space. The time of receipt counts, or an imported archive would be removed at once.
 */
export function expireLines(collection: Collection, before: number): Promise<number> {
  const oldest = `WHERE received_at < ? ORDER BY received_at LIMIT ${LINES_AT_ONCE}`;
  return collection.write(() => {
    const rows = collection.all<StoredRow>(
      `SELECT ${STORED_COLUMNS} FROM tweets CROSS JOIN lines USING (position) ${oldest}`,
      storedTime(before),
    );
    // So that a report can say what it lacks.
    const note =
      'UPDATE expired SET tweets = tweets + ?, last_received_at = max(last_received_at, ?)';
    if (rows.length > 0) collection.run(note, rows.length, rows.at(-1)!.received_at);
    rows.sort((a, b) => a.position - b.position);
    for (const row of rows) removeTweet(collection, storedTweet(row));
    const others = collection.run(
      `DELETE FROM other_lines WHERE rowid IN (SELECT rowid FROM other_lines ${oldest})`,
      storedTime(before),
    );
    return rows.length + others;
  });
}
