import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import { plain, UserError } from '@amba/common';
import Table from 'cli-table3';

/** Longer cells, such as causes, are wrapped. */
const WIDEST_COLUMN = 44;

const NO_BORDERS = Object.fromEntries(
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle'
    .split(' ')
    .map((part) => [part, '']),
);

export { plain };

/** Null for a column that needs no wrapping. A word that did not fit would be cut short. */
function wrappedWidth(cells: string[]): number | null {
  const words = cells
    .filter(({ length }) => length > WIDEST_COLUMN)
    .flatMap((cell) => cell.split(' '));
  if (words.length === 0) return null;
  return words.reduce((width, { length }) => Math.max(width, length), WIDEST_COLUMN) + 2;
}

export function table(head: string[], rows: (string | number)[][]): string {
  const style = { head: [], border: [], 'padding-left': 0, 'padding-right': 2, compact: true };
  const colWidths = head.map((_, column) => wrappedWidth(rows.map((row) => String(row[column]))));
  const layout = new Table({ head, chars: NO_BORDERS, style, colWidths, wordWrap: true });
  for (const row of rows) layout.push(row.map((cell) => plain(String(cell))));
  return layout.toString().replace(/ +$/gm, '');
}

/** Writes a line to standard output at the reader's pace, and ends quietly when it has had enough. */
export async function print(line: string | Buffer): Promise<void> {
  if (process.stdout.listenerCount('error') === 0) process.stdout.on('error', endQuietly);
  const whole = typeof line === 'string' ? `${line}\n` : Buffer.concat([line, Buffer.from('\n')]);
  if (!process.stdout.write(whole)) await once(process.stdout, 'drain');
}

function endQuietly(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
}

export async function confirm(question: string, { yes }: { yes?: boolean }): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) throw new UserError('Nothing was done. Add --yes to go ahead.');
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await prompt.question(`${question} [y/N] `).catch(() => '');
  prompt.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError('Nothing was done.');
}

/** Aborts on Ctrl-C, on TERM, and when the terminal or the parent process goes away. */
export function stopSignal(onHangUp = (stop: () => void): void => stop()): AbortSignal {
  const stop = new AbortController();
  for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, () => stop.abort());
  process.on('SIGHUP', () => onHangUp(() => stop.abort()));
  // A channel to the parent must not by itself keep this process alive.
  process.channel?.unref();
  return stop.signal;
}
