import { createReadStream } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import type { Source } from '@amba/ports';
import { lineOf, type ReceivedTweet } from '@amba/tweets';
import { readArchive, type Findings } from './archive.ts';
import { CHUNK_BYTES } from './bytes.ts';

/** The tweets of these files as stream lines. An archive covers no time. */
export function archiveSource(paths: string[], findingsOf: (path: string) => Findings): Source {
  return {
    async *read(signal) {
      for await (const batch of readArchives(paths, findingsOf, signal)) {
        yield { lines: batch.map(lineOf), tweets: batch.length };
      }
    },
  };
}

/** Reads each path in turn, `-` being standard input. Never throws: problems are findings. */
export async function* readArchives(
  paths: string[],
  findingsOf: (path: string) => Findings,
  signal = new AbortController().signal,
): AsyncIterable<ReceivedTweet[]> {
  for (const path of paths) {
    if (signal.aborted) return;
    const input =
      path === '-' ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    const findings = findingsOf(path);
    try {
      yield* readArchive(measured(addAbortSignal(signal, input), findings), findings, signal);
    } finally {
      input.destroy();
    }
  }
}

async function* measured(input: AsyncIterable<Buffer>, findings: Findings): AsyncIterable<Buffer> {
  for await (const chunk of input) {
    findings.progress(chunk.length);
    yield chunk;
  }
}
