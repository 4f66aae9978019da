import { dirname } from 'node:path';
import { sleep } from '@amba/common';
import { readFolderId, type Config } from '@amba/config';
import type { DeadLetter } from '@amba/ports';
import {
  isReplaying,
  listDeadLetters,
  noteLetterFolder,
  purgeDeadLetters,
  readDeadLetters,
  readLetterFolders,
  replayDeadLetters,
  type Connection,
  type LetterFolder,
} from '@amba/redis';
import { LetterFiles, letterFolderOf, withLock } from './letter-files.ts';
import { readBound } from './overflow.ts';

/** Letters that lie together: in one file, or else in Redis. */
interface Page {
  letters: DeadLetter[];
  file?: { folder: LetterFiles; name: string };
}

/** All the dead letters that this host can reach, in Redis and in files. */
export class DeadLetterStore {
  private constructor(
    private readonly redis: Connection,
    private readonly folders: LetterFiles[],
    /** The folders that only other hosts can read. */
    readonly elsewhere: LetterFolder[],
  ) {}

  static async open(redis: Connection, config: Config): Promise<DeadLetterStore> {
    const ownId = readFolderId(config.dataDir);
    const known = await readLetterFolders(redis);
    const here = known.filter(({ id, path }) => readFolderId(dirname(path)) === id);
    const paths = new Map(here.map(({ id, path }) => [id, path]));
    if (ownId && !paths.has(ownId)) paths.set(ownId, letterFolderOf(config));
    const folders = [...paths].map(([id, path]) => new LetterFiles(id, path));
    const elsewhere = known.filter(({ id }) => !paths.has(id));
    return new DeadLetterStore(redis, folders, elsewhere);
  }

  /** Each letter once, the oldest files first. */
  async *letters(): AsyncGenerator<DeadLetter> {
    const given = new Set<string>();
    for await (const { letters } of this.pages()) {
      for (const letter of letters) {
        if (!given.has(letter.id)) yield letter;
        given.add(letter.id);
      }
    }
  }

  async purge(ids: Set<string>): Promise<void> {
    for await (const page of this.pages()) {
      const chosen = page.letters.filter(({ id }) => ids.has(id));
      if (chosen.length === 0) continue;
      const purged = chosen.map(({ id }) => id);
      await withLock(this.redis, () =>
        page.file ? this.removeFromFile(page, ids) : purgeDeadLetters(this.redis, purged),
      );
    }
  }

  /** Stops counting the folders of other hosts. A parser that still has one reports it again. */
  async forgetElsewhere(): Promise<void> {
    for (const folder of this.elsewhere)
      await noteLetterFolder(this.redis, { ...folder, count: 0 });
  }

  /**
   * Queues the letters, for the output `to` if one is given, and returns how many. So that Redis
   * stays within its bound, it waits for the outputs after each full load, and calls `onWait`.
   */
  async replay(ids: Set<string>, to: string | undefined, onWait: () => void): Promise<number> {
    const bound = await readBound(this.redis);
    const left = new Set(ids);
    let load = { ids: [] as string[], bytes: 0 };
    for await (const page of this.pages()) {
      const chosen = page.letters
        .filter(({ id }) => left.has(id))
        .map((letter) => ({ ...letter, output: to ?? letter.output }));
      if (chosen.length === 0) continue;
      if (load.ids.length > bound.letters || load.bytes > bound.bytes) {
        for (; await isReplaying(this.redis, load.ids); await sleep(20)) onWait();
        load = { ids: [], bytes: 0 };
      }
      const replayed = await withLock(this.redis, async () => {
        const queued = await replayDeadLetters(this.redis, chosen, page.file ? 'file' : 'redis');
        await this.removeFromFile(page, new Set(queued));
        return queued;
      });
      for (const id of replayed) left.delete(id);
      load.ids.push(...replayed);
      load.bytes += chosen.reduce((sum, { line }) => sum + line.length, 0);
    }
    return ids.size - left.size;
  }

  /** Files come again after Redis, for the letters that a parser has moved meanwhile. */
  private async *pages(): AsyncGenerator<Page> {
    const read = new Set<string>();
    yield* this.filePages(read);
    const ids = await listDeadLetters(this.redis);
    for await (const letters of readDeadLetters(this.redis, ids)) yield { letters };
    yield* this.filePages(read);
  }

  private async *filePages(read: Set<string>): AsyncGenerator<Page> {
    for (const folder of this.folders) {
      for (const name of await folder.names()) {
        if (!read.has(name)) yield { letters: await folder.read(name), file: { folder, name } };
        read.add(name);
      }
    }
  }

  private async removeFromFile({ letters, file }: Page, ids: Set<string>): Promise<void> {
    const kept = letters.filter(({ id }) => !ids.has(id));
    await file?.folder.replace(file.name, kept);
    await file?.folder.report(this.redis);
  }
}
