import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import {
  describeError,
  grouped,
  LinePacker,
  tweets as counted,
  UserError,
  type Pieces,
} from '@amba/common';
import type { Format, FormatSettings } from '@amba/formats';
import { loadFormat } from '@amba/outputs';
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

/** Ends a user's module after `use`. The exit code is 1 if the module failed after giving a result. */
export async function usingFormat(
  settings: FormatSettings,
  use: (format: Format) => Promise<number>,
): Promise<number> {
  let lateCode = 0;
  const format = await loadFormat(settings, {
    onLateFailure({ tweetId, reason }) {
      console.error(plain(`tweet ${tweetId}: ${reason}`));
      lateCode = 1;
    },
  });
  return (await use(format).finally(() => format.close?.())) || lateCode;
}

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
    const records = await recordsOf(tweets, format, outcomes);
    await write(records.map(({ value }) => value));
    outcomes.written += records.length;
  }
  return outcomes;
}

/** Maps tweets, counts those that give no record, and names those that fail. */
export async function recordsOf(
  tweets: ReceivedTweet[],
  format: Format,
  outcomes: Outcomes,
): Promise<{ key: string; value: Pieces }[]> {
  const ids = tweets.map(({ tweet }) => tweet.id);
  return (await format.map(tweets)).flatMap((mapped, at) => {
    if (mapped.kind === 'record') return [{ key: ids[at]!, value: mapped.record }];
    if (mapped.kind === 'failure') console.error(plain(`tweet ${ids[at]}: ${mapped.reason}`));
    outcomes[mapped.kind === 'skip' ? 'skipped' : 'failed']++;
    return [];
  });
}

export function describeOutcomes({ written, ...others }: Outcomes): string {
  const counts = Object.entries(others).flatMap(([what, count]) =>
    count > 0 ? `${grouped(count)} ${what}` : [],
  );
  return [`${counted(written)} written`, ...counts].join(', ');
}

function cannotWrite(error: NodeJS.ErrnoException): never {
  if (error.code === 'EPIPE') throw new ReaderGone();
  throw new UserError(`cannot write the output: ${describeError(error)}`);
}
