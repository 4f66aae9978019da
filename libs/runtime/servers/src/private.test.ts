import { execSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { makeDataFolderPrivate } from './index.ts';

/** What other users can still read or enter, after a shell line has made a folder for everyone. */
function stillOpen(name, line) {
  const cwd = mkdtempSync(join(tmpdir(), 'private-'));
  execSync(`umask 022; ${line}`, { cwd });
  makeDataFolderPrivate(join(cwd, name));
  const found = execSync('find . ! -type l -perm -o=r', { cwd, encoding: 'utf8' });
  return found.split('\n').filter(Boolean).sort();
}

const EARLIER_STATE = `mkdir -p d/redis/appendonlydir d/kafka/data d/leftovers-0123abcd
  touch d/up.json d/redis/appendonlydir/a.aof d/kafka/kafka.log d/leftovers-0123abcd/1.jsonl`;

it('makes a new data folder private', () => {
  expect(stillOpen('d', 'mkdir other')).toEqual(['./other']);
});

it('closes a data folder that was open to everyone', () => {
  expect(stillOpen('d', EARLIER_STATE)).toEqual([]);
});

it("leaves the user's own files, and a folder that holds some, as they are", () => {
  const line = `${EARLIER_STATE}; touch d/tweets.csv; ln -s ../tweets.csv d/redis/link`;
  expect(stillOpen('d', line)).toEqual(['./d', './d/tweets.csv']);
});
