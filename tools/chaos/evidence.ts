import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE } from '@amba/common';
import { COLLECTION } from '@amba/ports';
import { streamTopic, type LedgerTweet } from '@amba/testing';
import { DatabaseSync } from '@photostructure/sqlite';
import { expand } from '../../libs/outputs/collection/src/compression.ts';
import type { Rig } from './rig.ts';
import { COLLECTION_FILE, OUTPUTS, PARTITIONS, TOPIC, type OutputName } from './settings.ts';
import type { Output } from './verdict.ts';

const LF = 0x0a;

export interface Line {
  data?: { id?: string };
}

interface Row {
  position: number;
  id: string;
  size: number;
  line: Uint8Array | null;
}

/**
 * What really happened, read from the servers' and the outputs' own files and not from any count.
 * Each `catchUp` reads only what is new, so it is cheap enough to call while the run goes on.
 */
export class Reading {
  readonly posted = new Map<string, LedgerTweet>();
  readonly reachedRedis = new Set<string>();
  readonly outputs: Output[] = OUTPUTS.map((name) => ({ name, ids: [], torn: 0 }));
  /** How far each file and each partition has been read. */
  private readonly places = new Map<string, number>();

  constructor(private readonly rig: Rig) {}

  /** The collector must have nothing left to deliver. */
  async catchUp(): Promise<void> {
    const { tweets } = await this.rig.x.ledger(this.posted.size);
    for (const tweet of tweets) this.posted.set(tweet.id, tweet);
    await this.readKafka();
    await this.readFiles('file');
    await this.readFiles('module');
    this.readCollection();
    await this.readAppendOnlyFiles();
  }

  /** In Redis's log of commands, each of X's lines is still a line. */
  private async readAppendOnlyFiles(): Promise<void> {
    const folders = this.rig.redisFolders.map((folder) => join(folder, 'appendonlydir'));
    for (const path of folders.flatMap((folder) => pathsIn(folder, '.incr.aof'))) {
      await this.readLines(path, (line) => {
        if (!line.includes('"matching_rules"')) return;
        const id = parse<Line>(line.toString())?.data?.id;
        if (id) this.reachedRedis.add(id);
      });
    }
  }

  private async readKafka(): Promise<void> {
    for (let partition = 0; partition < PARTITIONS; partition++) {
      const place = `partition ${partition}`;
      const from = { partition, offset: this.places.get(place) ?? 0 };
      for await (const { value, offset } of streamTopic(this.rig.kafka.brokers, TOPIC, from)) {
        this.add('kafka', parse<{ subj_id: string }>(value)?.subj_id);
        this.places.set(place, offset + 1);
      }
    }
  }

  private async readFiles(name: OutputName): Promise<void> {
    for (const path of pathsIn(join(this.rig.diskFolder, name), '.jsonl')) {
      const add = (line: Buffer): void => this.add(name, parse<{ id: string }>(String(line))?.id);
      if (!(await this.readLines(path, add))) this.add(name, undefined);
    }
  }

  /** A tweet is whole if its line can be unpacked, and is of that tweet. */
  private readCollection(): void {
    const path = join(this.rig.diskFolder, COLLECTION_FILE);
    const database = new DatabaseSync(path, { readOnly: true, timeout: MINUTE });
    try {
      const after = this.places.get(path);
      if (after === undefined) {
        const findings = database.prepare('SELECT * FROM pragma_integrity_check').all();
        if (JSON.stringify(findings) !== '[{"integrity_check":"ok"}]')
          this.add(COLLECTION, undefined);
      }
      const rows = database.prepare(`SELECT position, id, size, line
        FROM tweets LEFT JOIN lines USING (position) WHERE position > ? ORDER BY position`);
      for (const { position, id, size, line } of rows.iterate(after ?? -1) as Iterable<Row>) {
        const unpacked = line && parse<Line>(String(expand(line, size)));
        this.add(COLLECTION, unpacked?.data?.id === id ? id : undefined);
        this.places.set(path, position);
      }
    } finally {
      database.close();
    }
  }

  /** Follows a file through its rotation. False if it ends in part of a line. */
  private async readLines(path: string, onLine: (line: Buffer) => void): Promise<boolean> {
    const { ino, birthtimeMs } = statSync(path);
    const place = `file ${ino} ${birthtimeMs}`;
    let start = this.places.get(place) ?? 0;
    let rest = Buffer.alloc(0);
    for await (const chunk of createReadStream(path, { start, highWaterMark: 1024 * 1024 })) {
      rest = Buffer.concat([rest, chunk as Buffer]);
      for (let end = rest.indexOf(LF); end !== -1; end = rest.indexOf(LF)) {
        onLine(rest.subarray(0, end));
        rest = rest.subarray(end + 1);
        start += end + 1;
      }
    }
    this.places.set(place, start);
    return rest.length === 0;
  }

  private add(name: OutputName, id: string | undefined): void {
    const output = this.outputs[OUTPUTS.indexOf(name)]!;
    if (id) output.ids.push(id);
    else output.torn += 1;
  }
}

function pathsIn(folder: string, ending: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(ending)).map((name) => join(folder, name));
}

export function parse<T>(text: string): T | undefined {
  try {
    return JSON.parse(text) as T;
  } catch {
    return undefined;
  }
}
