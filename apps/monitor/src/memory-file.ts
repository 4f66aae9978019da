import { hash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { describeError, SECOND } from '@amba/common';
import { redisName, type Config } from '@amba/config';
import type { Log } from '@amba/ports';
import type { Memory } from './loss-check.ts';

/** Far longer than saving takes. */
const COPY_MARGIN_MS = 5 * SECOND;

/** The monitor's memory of Redis, in the data folder. The monitor also works without one. */
export class MemoryFile {
  private readonly path: string;
  private warned = false;

  constructor(
    { dataDir, x, redis }: Config,
    private readonly log: Log,
  ) {
    const pipeline = hash('sha256', `${x.apiUrl} ${redisName({ redis })}`).slice(0, 8);
    this.path = join(dataDir, `monitor-${pipeline}.json`);
  }

  read(): Memory {
    try {
      const { savedAt, ...memory } = JSON.parse(fs.readFileSync(this.path, 'utf8')) as Memory & {
        savedAt: number;
      };
      // Copying cannot keep a file's change time, so a restored folder gives itself away.
      const { ctimeMs, mtimeMs } = fs.statSync(this.path);
      const copied = ctimeMs - Math.min(mtimeMs, savedAt) > COPY_MARGIN_MS;
      return { ...memory, contents: memory.contents && { ...memory.contents, copied } };
    } catch {
      return {};
    }
  }

  readonly save = (memory: Memory): void => {
    const draft = `${this.path}.${process.pid}`;
    try {
      fs.mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      fs.writeFileSync(draft, JSON.stringify({ ...memory, savedAt: Date.now() }), { mode: 0o600 });
      fs.renameSync(draft, this.path);
    } catch (error) {
      if (!this.warned)
        this.log.warn(
          { cause: describeError(error) },
          'cannot remember the state of Redis in the data folder',
        );
      this.warned = true;
    }
  };
}
