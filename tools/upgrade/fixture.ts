import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

type Shown = Record<string, unknown>;

/** What make-fixture.js posted, and what the released commands showed at the end. */
export interface Facts {
  startedAt: number;
  endedAt: number;
  /** Tweet ids: in the files; with the killed parser; in the backlog; in the fetcher's folder. */
  delivered: string[];
  taken: string[];
  waiting: string[];
  saved: string[];
  /** The tweet that the module refused. */
  unlucky: string;
  /** The size of each output file before its unfinished append. */
  wholeBytes: Record<string, number>;
  retryAt: number;
  /** Where the search of the partly filled gap stopped. */
  pageToken: string;
  rules: Shown[];
  status: Shown;
  gaps: Shown[];
  incidents: Shown[];
  deadLetters: Shown[];
}

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const day = (at: number): string => new Date(at).toISOString().slice(0, 10);

/** Latin-1 keeps every byte. */
function edit(file: string, change: (text: string) => string): void {
  writeFileSync(file, change(readFileSync(file, 'latin1')), 'latin1');
}

/**
 * Unpacks the fixture as if the released version had stopped in this folder a moment ago. Only
 * what ties it to its time and place is changed: instants, inode numbers and the API's address.
 */
export async function unpack(folder: string, apiUrl: string): Promise<Facts> {
  // Counts start again at midnight UTC, which must fall neither in the test nor in the fixture.
  const marginMs = 1.5 * MINUTE;
  await sleep(Math.max(0, 2 * marginMs - ((Date.now() + marginMs) % DAY)));

  execFileSync('tar', ['-xmozf', join(import.meta.dirname, 'format-1.tar.gz'), '-C', folder]);
  const factsFile = join(folder, 'facts.json');
  const readFacts = (): Facts => JSON.parse(readFileSync(factsFile, 'utf8')) as Facts;
  const { startedAt, endedAt } = readFacts();
  const now = Date.now();
  // In whole seconds, as search takes them, and far enough back for every gap to be searchable.
  const shiftMs = Math.floor((now - endedAt) / 1000) * 1000 - 40_000;
  const moveInstants = (text: string): string =>
    text.replace(/(?<!\d)\d{13}(?!\d)/g, (digits) =>
      Math.abs(Number(digits) - startedAt) < DAY ? String(Number(digits) + shiftMs) : digits,
    );
  edit(factsFile, moveInstants);

  // The append-only file holds plain commands, and stays valid while each value keeps its length.
  const data = join(folder, '.amba-twitter');
  edit(join(data, 'redis/appendonlydir/appendonly.aof.1.incr.aof'), (text) =>
    moveInstants(text)
      .replaceAll(`\r\n${day(endedAt)}\r\n`, `\r\n${day(now)}\r\n`)
      .replaceAll(`\r\n${day(endedAt).slice(0, 7)}\r\n`, `\r\n${day(now).slice(0, 7)}\r\n`),
  );

  const saved = readdirSync(data).find((name) => name.startsWith('leftovers-'))!;
  renameSync(join(data, saved), join(data, `leftovers-${hash('sha256', apiUrl).slice(0, 8)}`));

  const facts = readFacts();
  for (const name of Object.keys(facts.wholeBytes)) {
    const file = join(folder, name);
    const { ino } = statSync(file, { bigint: true });
    edit(join(dirname(file), `.${basename(file)}.lock`), (text) => {
      const note = text.slice(0, 512).replace(/"inode":"\d+"/, `"inode":"${ino}"`);
      return note.trimEnd().padEnd(512) + text.slice(512);
    });
  }
  return facts;
}
