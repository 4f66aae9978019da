import { hash } from 'node:crypto';
import { VERSION } from '@amba/common';
import { namesDeletion } from '@amba/deletions';
import { parseJson, readLine, type Tweet } from '@amba/tweets';
import type { Collection } from './collection.ts';
import { admit, reasonsIn } from './deletions.ts';
import { nextPosition } from './positions.ts';
import {
  addTweet,
  findTweet,
  replaceLine,
  rowsOf,
  tweetIn,
  type Receipt,
  type Rows,
} from './rows.ts';
import { storedTime } from './schema.ts';

export interface ReceivedLine extends Receipt {
  readonly line: Uint8Array;
}

/** Stores each line once, however often it is given. All are on the disk when this resolves. */
export async function storeLines(collection: Collection, lines: ReceivedLine[]): Promise<void> {
  const tweets: { rows: Rows; line: Buffer; receipt: Receipt }[] = [];
  const others: (string | Buffer)[][] = [];
  for (const { line: bytes, ...receipt } of lines) {
    const line = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const reading = readLine(line);
    if (reading.kind === 'tweet') {
      tweets.push({ rows: rowsOf(reading.tweet, line, receipt), line, receipt });
    } else if (line.length > 0) {
      const kind = reading.kind === 'notice' ? reading.notice : reading.kind;
      if (kind === 'broken' && namesDeletion(line, reasonsIn(collection))) continue;
      others.push([
        storedTime(receipt.receivedAt),
        hash('sha256', line),
        receipt.origin,
        kind,
        line,
      ]);
    }
  }
  // The search index starts a new segment whenever a position is lower than the one before.
  tweets.sort((a, b) => a.rows.createdAt - b.rows.createdAt);

  await collection.write(() => {
    const hasDeletions = collection.get('SELECT 1 FROM deletions LIMIT 1');
    for (const { rows, line, receipt } of tweets) {
      const kept = hasDeletions ? admit(collection, line, rows.tweet, receipt) : line;
      if (!kept) continue;
      storeTweet(collection, kept === line ? rows : rowsOf(tweetIn(kept, 0), kept, receipt));
    }
    for (const row of others) {
      collection.run('INSERT OR IGNORE INTO other_lines VALUES (?, ?, ?, ?, ?)', ...row);
    }
    collection.run('INSERT OR IGNORE INTO versions VALUES (?, ?)', VERSION, storedTime(Date.now()));
  });
}

function storeTweet(collection: Collection, rows: Rows): void {
  const { id, matching_rules } = rows.tweet;
  const stored = findTweet(collection, id);
  if (!stored) return addTweet(collection, nextPosition(collection, rows.createdAt), rows);

  const known = stored.tweet.matching_rules;
  const added = matching_rules.filter((rule) => !known.some((other) => isSameRule(rule, other)));
  if (added.length === 0) return;
  const message = parseJson(stored.line).value as object;
  const line = JSON.stringify({ ...message, matching_rules: [...known, ...added] });
  replaceLine(collection, stored, Buffer.from(line));
}

type Rule = Tweet['matching_rules'][number];

const isSameRule = (a: Rule, b: Rule): boolean => a.id === b.id && (a.tag ?? '') === (b.tag ?? '');
