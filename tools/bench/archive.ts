import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LineFramer } from '@amba/common';
import { distPath, tempDir } from '@amba/testing';
import { ARCHIVE_TWEETS } from './plan.ts';
import { runNode } from './processes.ts';

/** The simulator's tweets as a file of stream lines. Its live stream has the same, under new ids. */
export interface Archive {
  path: string;
  lines: Buffer[];
}

export async function makeArchive(): Promise<Archive> {
  const path = join(tempDir(), 'stream.jsonl');
  const file = await open(path, 'w');
  await runNode([distPath('simulator'), 'generate', String(ARCHIVE_TWEETS)], { output: file.fd });
  await file.close();
  return { path, lines: new LineFramer(Infinity).push(await readFile(path)) };
}

/** The least that any program must do: the microseconds to decode a line and parse it. */
export function floorUs(lines: Buffer[]): number {
  const before = process.cpuUsage();
  for (const line of lines) JSON.parse(line.toString());
  const { user, system } = process.cpuUsage(before);
  return (user + system) / lines.length;
}
