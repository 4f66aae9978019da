import { randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { tryLock } from 'fs-native-extensions';
import { readAt, statIfPresent, withFile, writeAll } from './disk.ts';

/** One disk sector, which is written whole or not at all. */
const NOTE_BYTES = 512;
/** It holds a copy of the latest batch. */
const PRIVATE = 0o600;

export interface Append {
  readonly inode: string;
  readonly start: number;
  readonly end: number;
}

/** One unbroken hold on the file, and how many appends it has finished. */
export type Turn = readonly [id: string, appends: number];

export interface Note {
  /** The output's file name. Without it, an output named a.2.txt would pass for file 2 of a.txt. */
  readonly owner?: string;
  /** The latest append. */
  readonly append?: Append;
  /** Whether that append may be unfinished. If so, its bytes follow the note. */
  readonly pending?: boolean;
  /** The latest turns that fit, newest first. Only the first can still append. */
  readonly turns?: readonly Turn[];
}

/**
 * The hidden file beside a live file. Its lock, which the system frees when a process dies, says who
 * may write. Its note says what that writer was about to append, and which appends were finished.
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
    const file = await open(path, constants.O_RDWR | constants.O_CREAT, PRIVATE);
    let lock: LockFile | undefined;
    try {
      if (!tryLock(file.fd)) return undefined;
      // Release 1.0.0 left it readable. Some file systems have no modes to change.
      await file.chmod(PRIVATE).catch(() => undefined);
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

  /** Ends the turn before, whose unwritten plan can then never be written. */
  async beginTurn(owner: string): Promise<void> {
    const earlier = (this.note.turns ?? []).filter(([, appends]) => appends > 0);
    await this.update({ owner, turns: [[randomBytes(6).toString('base64url'), 0], ...earlier] });
  }

  /** Durably records an append before it begins. */
  async announce(append: Append, bytes: Buffer): Promise<void> {
    await writeAll(this.file, bytes, NOTE_BYTES);
    await this.update({ append, pending: true });
    await this.sync();
  }

  /** Ends the announced append, which is either whole and durable or not in the file. */
  async conclude(append: Append, whole: boolean): Promise<void> {
    if (!whole) return this.update({ append: { ...append, end: append.start }, pending: false });
    const turns = this.note.turns?.map(([id, appends], at): Turn => [
      id,
      appends + Number(at === 0),
    ]);
    await this.update({ turns, pending: false });
  }

  sync(): Promise<void> {
    return this.file.datasync();
  }

  announcedBytes({ start, end }: Append): Promise<Buffer> {
    return readAt(this.file, NOTE_BYTES, end - start);
  }

  private async update(change: Note): Promise<void> {
    const note = { ...this.note, ...change };
    while (note.turns?.[1] && Buffer.byteLength(JSON.stringify(note)) > NOTE_BYTES) {
      note.turns = note.turns.slice(0, -1);
    }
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
