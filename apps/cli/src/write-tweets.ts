import { grouped, LinePacker, tweets as counted, UserError, type Pieces } from '@amba/common';
import { isTable } from '@amba/config';
import {
  createTable,
  type Cell,
  type Format,
  type FormatSettings,
  type TableSettings,
} from '@amba/formats';
import { loadFormat } from '@amba/outputs';
import { loadEncoder } from '@amba/tables';
import type { ReceivedTweet } from '@amba/tweets';
import { writeBytes } from './destination.ts';
import { plain } from './terminal.ts';

export interface Outcomes {
  written: number;
  skipped: number;
  failed: number;
}

type Pages = Iterable<ReceivedTweet[]> | AsyncIterable<ReceivedTweet[]>;
type Warn = (message: string) => void;

const warnOnTerminal: Warn = (message) => console.error(plain(message));

/** Ends a user's module after `use`. The exit code is 1 if the module failed after giving a result. */
export async function usingFormat(
  settings: FormatSettings,
  use: (format: Format) => Promise<number>,
  warn = warnOnTerminal,
): Promise<number> {
  let lateCode = 0;
  const format = await loadFormat(settings, {
    onLateFailure({ tweetId, reason }) {
      warn(`tweet ${tweetId}: ${reason}`);
      lateCode = 1;
    },
  });
  return (await use(format).finally(() => format.close?.())) || lateCode;
}

/** Writes tweets in any format to a file or standard output. The exit code is 1 if a module failed. */
export async function writeTweets(
  pages: Pages,
  settings: FormatSettings | TableSettings,
  { file, warn = warnOnTerminal }: { file?: string; warn?: Warn },
): Promise<{ outcomes: Outcomes; code: number }> {
  refuseMisleadingName(file, settings.format);
  const outcomes = { written: 0, skipped: 0, failed: 0 };
  if (isTableSettings(settings)) {
    if (file === undefined && process.stdout.isTTY) {
      throw new UserError(`${settings.format} is not text. Add --file tweets.${settings.format}.`);
    }
    const { columns, rowOf } = createTable(settings.fields);
    async function* rows(): AsyncIterable<Cell[][]> {
      for await (const tweets of pages) {
        outcomes.written += tweets.length;
        yield tweets.map(rowOf);
      }
    }
    await writeBytes((await loadEncoder(settings))(columns, rows(), warn), file);
    return { outcomes, code: 0 };
  }

  async function* lines(format: Format): AsyncIterable<Buffer> {
    const packer = new LinePacker();
    if (format.header !== undefined) yield packer.pack([format.header]);
    for await (const tweets of pages) {
      const records = await recordsOf(tweets, format, outcomes, warn);
      yield packer.pack(records.map(({ value }) => value));
      outcomes.written += records.length;
    }
  }
  const write = (format: Format): Promise<number> =>
    writeBytes(lines(format), file).then(() => Math.min(outcomes.failed, 1));
  return { outcomes, code: await usingFormat(settings, write, warn) };
}

/** Excel and pandas go by the ending, and would call the file damaged. */
function refuseMisleadingName(file = '', format: string): void {
  const ending = /\.(xlsx?|parquet)$/i.exec(file)?.[1]?.toLowerCase();
  if (!ending || ending === format) return;
  throw new UserError(
    ending === 'xls'
      ? "--file: Excel's old format is not written. End the name in .xlsx."
      : `--file: ${file} would hold the format ${format}, and not ${ending}. Choose another name.`,
  );
}

function isTableSettings(settings: FormatSettings | TableSettings): settings is TableSettings {
  return isTable(settings.format);
}

/** Maps tweets, counts those that give no record, and names those that fail. */
export async function recordsOf(
  tweets: ReceivedTweet[],
  format: Format,
  outcomes: Outcomes,
  warn = warnOnTerminal,
): Promise<{ key: string; value: Pieces }[]> {
  const ids = tweets.map(({ tweet }) => tweet.id);
  return (await format.map(tweets)).flatMap((mapped, at) => {
    if (mapped.kind === 'record') return [{ key: ids[at]!, value: mapped.record }];
    if (mapped.kind === 'failure') warn(`tweet ${ids[at]}: ${mapped.reason}`);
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
