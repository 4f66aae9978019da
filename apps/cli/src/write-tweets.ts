import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { describeError, LinePacker, UserError, type Pieces } from '@amba/common';
import type { Format } from '@amba/formats';
import type { ReceivedTweet } from '@amba/tweets';
import { plain, stopSignal } from './terminal.ts';

export interface Outcomes {
  written: number;
  skipped: number;
  failed: number;
}

type Pages = Iterable<ReceivedTweet[]>;

/** The other end of the pipe has read enough, as `head` does. */
export class ReaderGone extends Error {}

/** Writes to standard output, or to a file, which appears only once it is whole. */
export async function writeTweets(pages: Pages, format: Format, file?: string): Promise<Outcomes> {
  if (file === undefined) return writeTo(process.stdout, pages, format);
  const found = await stat(file).catch(() => undefined);
  const target = found?.isFile() ? await realpath(file) : file;
  // A pipe or a device is written as it is.
  const draft = found && !found.isFile() ? target : `${target}.${process.pid}.part`;
  const handle = await open(draft, 'w', found?.mode).catch(cannotWrite);
  try {
    const signal = draft === target ? undefined : stopSignal();
    const outcomes = await writeTo(
      handle.createWriteStream({ autoClose: false }),
      pages,
      format,
      signal,
    );
    if (draft !== target) await rename(draft, target).catch(cannotWrite);
    return outcomes;
  } finally {
    if (draft !== target) await rm(draft, { force: true });
  }
}

async function writeTo(
  stream: Writable,
  pages: Pages,
  format: Format,
  signal?: AbortSignal,
): Promise<Outcomes> {
  const outcomes = { written: 0, skipped: 0, failed: 0 };
  const packer = new LinePacker();
  // Each write's callback is given its error.
  stream.on('error', () => undefined);
  const write = (records: Pieces[]): Promise<void> =>
    new Promise<void>((resolve, reject) => {
      stream.write(packer.pack(records), (error) => (error ? reject(error) : resolve()));
    }).catch(cannotWrite);

  if (format.header !== undefined) await write([format.header]);
  for (const tweets of pages) {
    if (signal?.aborted) throw new UserError('Stopped. The file was not written.');
    await write((await recordsOf(tweets, format, outcomes)).map(({ value }) => value));
  }
  return outcomes;
}

/** Maps tweets, counts what became of them and names those that fail. */
export async function recordsOf(
  tweets: ReceivedTweet[],
  format: Format,
  outcomes: Outcomes,
): Promise<{ key: string; value: Pieces }[]> {
  // Taken first, since a user's module may change the tweets.
  const ids = tweets.map(({ tweet }) => tweet.id);
  return (await format.map(tweets)).flatMap((mapped, at) => {
    outcomes[OUTCOMES[mapped.kind]]++;
    if (mapped.kind === 'failure') console.error(plain(`tweet ${ids[at]}: ${mapped.reason}`));
    return mapped.kind === 'record' ? [{ key: ids[at]!, value: mapped.record }] : [];
  });
}

const OUTCOMES = { record: 'written', skip: 'skipped', failure: 'failed' } as const;

function cannotWrite(error: NodeJS.ErrnoException): never {
  if (error.code === 'EPIPE') throw new ReaderGone();
  throw new UserError(`cannot write the output: ${describeError(error)}`);
}
