import { UserError } from '@amba/common';
import { ensureFolderId, readFolderId, type Config } from '@amba/config';
import type { DeadLetter } from '@amba/ports';
import {
  findOverflow,
  oldestFirst,
  readDeadLetters,
  readServerInfo,
  type Connection,
  type LetterBound,
} from '@amba/redis';
import { LetterFiles, letterFolderOf, withLock } from './letter-files.ts';

const MOST_LETTERS = 1000;
const MOST_BYTES = 16 * 2 ** 20;
const SHARE_OF_REDIS = 0.05;

/** How much of Redis dead letters may take. */
export async function readBound(redis: Connection): Promise<LetterBound> {
  const limitBytes = (await readServerInfo(redis)).limitBytes || Infinity;
  return { letters: MOST_LETTERS, bytes: Math.min(MOST_BYTES, SHARE_OF_REDIS * limitBytes) };
}

/** Moves the dead letters that Redis has no room for into this host's data folder. */
export class Overflow {
  private bound: LetterBound | undefined;
  /** Whether a move may have been cut short, which leaves a file's letters in Redis too. */
  private unsure = true;

  constructor(
    private readonly redis: Connection,
    private readonly config: Config,
  ) {}

  /** Call now and then. It also mends the count after Redis has lost its data. */
  async tend(onStep: () => void): Promise<void> {
    this.bound = await readBound(this.redis);
    const files = this.filesIn(readFolderId(this.config.dataDir));
    if (files && (await files.names()).length > 0) {
      await withLock(this.redis, () => this.reconcile(files), onStep);
    }
    await this.move(onStep);
  }

  /** Call after adding letters. `onStep` is called before each file. */
  async move(onStep: () => void): Promise<void> {
    const bound = (this.bound ??= await readBound(this.redis));
    while ((await findOverflow(this.redis, bound)).length > 0) {
      onStep();
      await withLock(this.redis, () => this.moveOneFile(bound), onStep);
    }
  }

  private async moveOneFile(bound: LetterBound): Promise<void> {
    const files = this.filesIn(ensureFolderId(this.config.dataDir));
    if (!files) throw new UserError(`cannot write to ${this.config.dataDir}`);
    if (this.unsure) await this.reconcile(files);
    const ids = (await findOverflow(this.redis, bound)).sort(oldestFirst());
    const letters: DeadLetter[] = [];
    for await (const page of readDeadLetters(this.redis, ids)) letters.push(...page);
    this.unsure = true;
    await files.add(letters);
    await files.report(this.redis, letters);
    this.unsure = false;
  }

  private async reconcile(files: LetterFiles): Promise<void> {
    const newest = this.unsure ? (await files.names()).at(-1) : undefined;
    await files.report(this.redis, newest ? await files.read(newest) : []);
    this.unsure = false;
  }

  private filesIn(id: string | undefined): LetterFiles | undefined {
    return id ? new LetterFiles(id, letterFolderOf(this.config)) : undefined;
  }
}
