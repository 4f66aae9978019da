import { hash } from 'node:crypto';
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

/**
 * The ids of the rules that were added from one data folder. Redis has them too. This copy serves
 * the commands that run without Redis, and a Redis that has lost its data. So it may fail quietly.
 */
export class AddedRules {
  private readonly file: string;
  /** Tells apart pipelines that share a folder. Empty without a Redis. */
  private readonly place: string;

  constructor(
    private readonly dataDir: string,
    redisName: string | undefined,
  ) {
    this.file = join(dataDir, 'added-rules.txt');
    this.place = redisName ? hash('sha256', redisName).slice(0, 8) : '';
  }

  async read(): Promise<string[]> {
    const text = await readFile(this.file, 'utf8').catch(() => '');
    return text.split('\n').flatMap((line) => {
      const [id, place] = line.trim().split(' ');
      return id && (!place || !this.place || place === this.place) ? [id] : [];
    });
  }

  async add(ids: string[]): Promise<void> {
    const lines = ids.map((id) => `${id} ${this.place}\n`).join('');
    await mkdir(this.dataDir, { recursive: true, mode: 0o700 })
      .then(() => appendFile(this.file, lines, { mode: 0o600 }))
      .catch(() => undefined);
  }
}
