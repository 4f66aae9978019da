import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite';
import { duration, SECOND, sleep, UserError } from '@amba/common';
import { APPLICATION_ID, MIGRATIONS } from './schema.ts';
import { isBusy, openDatabase } from './sqlite.ts';

export type Value = string | number | Uint8Array | null;

export interface OpenOptions {
  /** Makes the file if there is none. */
  readonly create?: boolean;
  /** How long to wait for another writer. */
  readonly patienceMs?: number;
}

/** With 4 KB pages, much of each page of compressed lines would stay empty. */
const PAGE_BYTES = 8192;
const LOG_LIMIT_BYTES = 32 * 2 ** 20;

const inodeOf = (path: string): bigint | undefined =>
  statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;

/** Another process is writing, and has been for too long. */
export class LockedError extends UserError {}

/** One connection. Its calls block the thread, so workers use it through a CollectionThread. */
export class Collection {
  private readonly statements = new Map<string, StatementSyncInstance>();

  private constructor(
    readonly path: string,
    private readonly inode: bigint,
    private readonly database: DatabaseSyncInstance,
    private readonly patienceMs: number,
  ) {}

  /** Also brings an older schema up to date. */
  static async open(path: string, options: OpenOptions = {}): Promise<Collection> {
    const { create = false, patienceMs = 30 * SECOND } = options;
    if (create) createFile(path);
    const inode = inodeOf(path);
    if (inode === undefined) throw new UserError(`There is no collection at ${path}.`);
    const collection = new Collection(path, inode, await openDatabase(path), patienceMs);
    try {
      await collection.setUp();
      return collection;
    } catch (error) {
      collection.close();
      throw error;
    }
  }

  /** False once the file has been moved or deleted. */
  get isInPlace(): boolean {
    return inodeOf(this.path) === this.inode;
  }

  /** Gives the number of rows that it changed. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.prepared(sql).run(...values.map(bindable)).changes);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.prepared(sql).all(...values.map(bindable)) as Row[];
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Runs `change` as one transaction, which is synced to the disk on return. */
  async write<T>(change: () => T): Promise<T> {
    await this.whenFree(() => this.database.exec('BEGIN IMMEDIATE'));
    try {
      const result = change();
      this.database.exec('COMMIT');
      return result;
    } finally {
      if (this.database.isTransaction) this.database.exec('ROLLBACK');
    }
  }

  /** Moves the write-ahead log into the file and empties it. False if a reader or writer was in the way. */
  emptyLog(): boolean {
    return this.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')?.busy === 0;
  }

  close(): void {
    this.database.close();
  }

  private async setUp(): Promise<void> {
    const { database } = this;
    const version = await this.whenFree(() => {
      // secure_delete overwrites deleted rows with zeros.
      database.exec(`PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
        PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = ${LOG_LIMIT_BYTES}`);
      const found = this.version();
      // A copy made with VACUUM INTO has lost the mode.
      database.exec(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA journal_mode = WAL`);
      return found;
    });
    if (version < MIGRATIONS.length) await this.write(() => this.migrate());
  }

  private migrate(): void {
    // Asked again, since another process may have come first.
    for (const step of MIGRATIONS.slice(this.version())) this.database.exec(step);
    this.database.exec(
      `PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${MIGRATIONS.length}`,
    );
  }

  /** Refuses a file that this program must not write to. */
  private version(): number {
    const { id, version, tables } = this.get<Record<'id' | 'version' | 'tables', number>>(
      `SELECT application_id AS id, user_version AS version,
         (SELECT count(*) FROM sqlite_master) AS tables
       FROM pragma_application_id, pragma_user_version`,
    )!;
    if (tables === 0) return 0;
    if (id !== APPLICATION_ID) {
      throw new UserError(`${this.path} is another program's database. Choose another path.`);
    }
    if (version > MIGRATIONS.length) {
      throw new UserError(`${this.path} was written by a later amba-twitter. Upgrade this one.`);
    }
    return version;
  }

  /** SQLite's own wait is kept short, as it blocks the thread and gets ever less eager. */
  private async whenFree<T>(step: () => T): Promise<T> {
    const giveUpAt = performance.now() + this.patienceMs;
    for (;;) {
      try {
        return step();
      } catch (error) {
        if (!isBusy(error)) throw error;
      }
      if (performance.now() > giveUpAt) {
        throw new LockedError(
          `Another process has held the write lock of ${this.path} for ${duration(this.patienceMs)}.`,
        );
      }
      await sleep(1);
    }
  }

  private prepared(sql: string): StatementSyncInstance {
    const statement = this.statements.get(sql) ?? this.database.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}

function bindable(value: Value): Value | bigint {
  // A number would be bound as a float, which the search index does not take as a bound.
  if (Number.isInteger(value)) return BigInt(value as number);
  // SQLite's text ends at a NUL.
  return typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value;
}

/** SQLite would make it readable for all. Its -wal and -shm files take their mode from it. */
function createFile(path: string): void {
  // In this order, since another process may be making all three just now.
  const orphaned = inodeOf(`${path}-shm`) !== undefined && inodeOf(path) === undefined;
  // A process that still has the moved file open would share them with the new one.
  if (orphaned) for (const part of ['wal', 'shm']) rmSync(`${path}-${part}`, { force: true });
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    // Never opens an existing file: closing it would drop this process's locks on it.
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (inodeOf(path) === undefined) throw error;
  }
}
