import { hash } from 'node:crypto';
import {
  createReadStream,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describeError, LineFramer } from '@amba/common';
import type { Config } from '@amba/config';
import { append, waitForRoom, withRedis } from '@amba/redis';
import type { Loop, Worker } from '@amba/worker';

const LF = Buffer.from('\n');

/** One folder for each API address, so that a simulator's tweets are never handed in as X's. */
function folderOf({ dataDir, x }: Config): string {
  return join(dataDir, `leftovers-${hash('sha256', x.apiUrl).slice(0, 8)}`);
}

/** Saves the lines that Redis would not take before this process had to exit. */
export function saveLeftovers({ id, config, log }: Worker, lines: Buffer[]): void {
  if (lines.length === 0) return;
  const file = join(folderOf(config), `${Date.now()}-${id}.jsonl`);
  try {
    mkdirSync(folderOf(config), { recursive: true });
    const contents = Buffer.concat(lines.flatMap((line) => [line, LF]));
    writeFileSync(`${file}.part`, contents, { flush: true });
    renameSync(`${file}.part`, file);
    log.warn({ file, lines: lines.length }, 'saved held lines for the next fetcher');
  } catch (error) {
    const cause = describeError(error);
    log.error({ cause, lines: lines.length }, 'cannot save held lines; gap filling must find them');
  }
}

/** Hands earlier fetchers' leftovers to Redis. A file goes only when all of it is there. */
export async function handInLeftovers({ config, log, signal }: Worker, loop: Loop): Promise<void> {
  const folder = folderOf(config);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  for (const name of names.filter((candidate) => candidate.endsWith('.jsonl')).sort()) {
    const file = join(folder, name);
    const receivedAt = Math.round(statSync(file).mtimeMs);
    const framer = new LineFramer(Infinity);
    await withRedis(config, async (redis) => {
      for await (const chunk of createReadStream(file, { signal }) as AsyncIterable<Buffer>) {
        await waitForRoom(redis, () => loop.expect(0), signal);
        const lines = framer.push(chunk);
        const arrivals = [{ lines, source: 'replay' as const, receivedAt }];
        await append(redis, { arrivals, paid: lines.length });
        loop.expect(0);
      }
    });
    rmSync(file);
    log.info({ file }, "handed in an earlier fetcher's lines");
  }
}
