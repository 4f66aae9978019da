import { hash } from 'node:crypto';
import { VERSION } from '@amba/common';
import { parseJson, readLine, type Tweet } from '@amba/tweets';
import type { Collection } from './collection.ts';
import { nextPosition } from './positions.ts';
import { addTweet, findTweet, replaceLine, rowsOf, type Receipt, type Rows } from './rows.ts';
import { storedTime } from './schema.ts';

export interface ReceivedLine extends Receipt {
  readonly line: Uint8Array;
}

/** Stores each line once, however often it is given. All are on the disk when this resolves. */
export async function storeLines(collection: Collection, lines: ReceivedLine[]): Promise<void> {
  const tweets: Rows[] = [];
  const others: (string | Buffer)[][] = [];
  for (const { line: bytes, ...receipt } of lines) {
    const line = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const reading = readLine(line);
    if (reading.kind === 'tweet') {
      tweets.push(rowsOf(reading.tweet, line, receipt));
    } else if (line.length > 0) {
      const kind = reading.kind === 'notice' ? reading.notice : reading.kind;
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
  tweets.sort((a, b) => a.createdAt - b.createdAt);

  await collection.write(() => {
    for (const rows of tweets) storeTweet(collection, rows);
    for (const row of others) {
      collection.run('INSERT OR IGNORE INTO other_lines VALUES (?, ?, ?, ?, ?)', ...row);
    }
    collection.run('INSERT OR IGNORE INTO versions VALUES (?, ?)', VERSION, storedTime(Date.now()));
  });
}

function storeTweet(collection: Collection, rows: Rows): void {
  const { id, matching_rules } = rows.tweet;
  if (collection.get('SELECT 1 FROM deletions WHERE id = ?', id)) return;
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
