import { hash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { describeError, LineFramer } from '@amba/common';
import type { Intake, Log } from '@amba/ports';

const LF = Buffer.from('\n');

/** One folder for each API address, so that a simulator's tweets are never handed in as X's. */
export function savedLinesFolder(dataDir: string, apiUrl: string): string {
  return join(dataDir, `leftovers-${hash('sha256', apiUrl).slice(0, 8)}`);
}

/** Saves the lines that Redis would not take before this process had to exit. */
export function saveLines(folder: string, workerId: string, lines: Buffer[], log: Log): void {
  if (lines.length === 0) return;
  const file = join(folder, `${Date.now()}-${workerId}.jsonl`);
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const contents = Buffer.concat(lines.flatMap((line) => [line, LF]));
    fs.writeFileSync(`${file}.part`, contents, { flush: true, mode: 0o600 });
    fs.renameSync(`${file}.part`, file);
    log.warn({ file, lines: lines.length }, 'saved held lines for the next fetcher');
  } catch (error) {
    const cause = describeError(error);
    log.error({ cause, lines: lines.length }, 'cannot save held lines; gap filling must find them');
  }
}

/** Hands in what earlier fetchers saved. A file goes only when all of it is in Redis. */
export async function handInSavedLines(
  folder: string,
  append: (intake: Intake) => Promise<unknown>,
  log: Log,
): Promise<void> {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  for (const name of names.filter((candidate) => candidate.endsWith('.jsonl')).sort()) {
    const file = join(folder, name);
    const receivedAt = Math.round(fs.statSync(file).mtimeMs);
    const framer = new LineFramer(Infinity);
    for await (const chunk of fs.createReadStream(file) as AsyncIterable<Buffer>) {
      const lines = framer.push(chunk);
      await append({ arrivals: [{ lines, origin: 'replay', receivedAt }], paid: lines.length });
    }
    fs.rmSync(file);
    log.info({ file }, "handed in an earlier fetcher's lines");
  }
}
