import { existsSync } from 'node:fs';
import { describeError } from '@amba/common';
import type { Source } from '@amba/ports';
import { lineOf, type ReceivedTweet } from '@amba/tweets';
import { readFile } from './archive.ts';
import { readingOrder } from './companions.ts';
import { filesAt } from './files.ts';
import type { Findings } from './findings.ts';
import { createFormats } from './formats/index.ts';

/** `input` is the path that the user gave, and `name` that of a file in it, or the same. */
type FindingsOf = (name: string, input: string) => Findings;

/** The tweets of these files as stream lines. An archive covers no time. */
export function archiveSource(paths: string[], findingsOf: FindingsOf): Source {
  return {
    async *read(signal) {
      for await (const batch of readArchives(paths, findingsOf, signal)) {
        yield { lines: batch.map(lineOf), tweets: batch.length };
      }
    },
  };
}

/** Reads each file or folder in turn, `-` being standard input. Never throws: problems are findings. */
export async function* readArchives(
  paths: string[],
  findingsOf: FindingsOf,
  signal = new AbortController().signal,
): AsyncIterable<ReceivedTweet[]> {
  const formats = createFormats();
  for (const path of readingOrder(paths, existsSync)) {
    const inputName = path === '-' ? 'stdin' : path;
    const input = findingsOf(inputName, inputName);
    for await (const file of filesAt(path, (bytes) => input.progress(bytes), signal)) {
      const { name } = file;
      const findings = name === inputName ? input : findingsOf(name, inputName);
      try {
        if ('error' in file) throw file.error;
        yield* readFile({ ...file, named: name === inputName }, formats, findings, signal);
      } catch (error) {
        if (!signal.aborted) findings.problem(describeError(error));
      }
    }
  }
}
