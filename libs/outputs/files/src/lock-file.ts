import { constants } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { tryLock } from 'fs-native-extensions';
import { readAt, statIfPresent, withFile, writeAll } from './disk.ts';

/** One disk sector, which is written whole or not at all. */
const NOTE_BYTES = 512;

export interface Append {
  readonly inode: string;
  readonly start: number;
  readonly end: number;
}

export interface Note {
  /** The output's file name. Without it, an output named a.2.txt would pass for file 2 of a.txt. */
  readonly owner?: string;
  /** The latest append. */
  readonly append?: Append;
  /** Whether that append may be unfinished. If so, its bytes follow the note. */
  readonly pending?: boolean;
}

/**
 * The hidden file beside a live file. Its lock, which the system frees when a process dies, says who
 * may write. Its note says what that writer was about to append.
 */
export class LockFile {
  private constructor(
    private readonly path: string,
    private readonly file: FileHandle,
    private readonly inode: bigint,
    public note: Note,
  ) {}

  /** Nothing if another writer holds it. */
  static async lock(path: string): Promise<LockFile | undefined> {
    const file = await open(path, constants.O_RDWR | constants.O_CREAT);
    let lock: LockFile | undefined;
    try {
      if (!tryLock(file.fd)) return undefined;
      const { ino } = await file.stat({ bigint: true });
      lock = new LockFile(path, file, ino, await readNote(file));
      return lock;
    } finally {
      if (!lock) await file.close();
    }
  }

  /** Takes no lock, so it never pushes a starting writer to another file. */
  static peek(path: string): Promise<Note> {
    return withFile(path, 'r', readNote);
  }

  /** A lock on a deleted file keeps nobody out. */
  async isInPlace(): Promise<boolean> {
    return (await statIfPresent(this.path))?.ino === this.inode;
  }

  /** Durably records an append before it begins. */
  async announce(append: Append, bytes: Buffer): Promise<void> {
    await writeAll(this.file, bytes, NOTE_BYTES);
    await this.update({ append, pending: true });
    await this.file.datasync();
  }

  announcedBytes({ start, end }: Append): Promise<Buffer> {
    return readAt(this.file, NOTE_BYTES, end - start);
  }

  async update(change: Note): Promise<void> {
    const note = { ...this.note, ...change };
    const sector = Buffer.alloc(NOTE_BYTES, ' ');
    sector.write(JSON.stringify(note));
    await writeAll(this.file, sector, 0);
    this.note = note;
  }

  /** Leaves no copy of tweets behind, unless a repair still needs it. */
  async release(): Promise<void> {
    try {
      if (!this.note.pending) await this.file.truncate(NOTE_BYTES);
    } finally {
      await this.file.close();
    }
  }
}

async function readNote(file: FileHandle): Promise<Note> {
  const sector = await readAt(file, 0, NOTE_BYTES);
  try {
    return { ...(JSON.parse(sector.toString()) as Note) };
  } catch {
    return {}; // New or damaged: with nothing known, nothing is cut.
  }
}
