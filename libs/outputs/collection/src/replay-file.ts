import { rmSync, writeFileSync, existsSync } from 'node:fs';
import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { UserError } from '@amba/common';
import { isBusy, openDatabase } from './sqlite.ts';

/**
 * How far the replay to one output has come, in a small file beside the collection. SQLite makes
 * each save whole and durable, and its lock keeps a second replay out. It is not in the collection,
 * where a replay that is suspended in the middle of a save would hold up the parsers.
 */
export class ReplayFile<Progress> {
  private constructor(
    private readonly path: string,
    private readonly database: DatabaseSyncInstance,
  ) {}

  static async open<Progress>(
    collectionPath: string,
    output: string,
  ): Promise<ReplayFile<Progress>> {
    const path = `${collectionPath}.replay-${output}`;
    if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
    const database = await openDatabase(path);
    try {
      database.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
        CREATE TABLE IF NOT EXISTS progress (only INTEGER PRIMARY KEY, json TEXT NOT NULL)`);
      return new ReplayFile(path, database);
    } catch (error) {
      database.close();
      throw isBusy(error) ? new UserError(`Another replay to ${output} is running.`) : error;
    }
  }

  read(): Progress | undefined {
    const row = this.database.prepare('SELECT json FROM progress').get() as
      { json: string } | undefined;
    return row && (JSON.parse(row.json) as Progress);
  }

  save(progress: Progress): void {
    this.database.prepare('REPLACE INTO progress VALUES (1, ?)').run(JSON.stringify(progress));
  }

  /** Says that the replay is finished. */
  clear(): void {
    this.database.exec('DELETE FROM progress');
  }

  /** The file stays only while it holds an unfinished replay. */
  close(): void {
    if (!this.read()) for (const part of ['', '-wal']) rmSync(this.path + part, { force: true });
    this.database.close();
  }
}
