import { describeError } from '@amba/common';
import type { ReceivedTweet } from '@amba/tweets';
import { peek, type Chunks } from './bytes.ts';
import type { Findings } from './findings.ts';
import { ASSIGNMENT, isWantedVariable } from './formats/account.ts';
import type { ArchiveFormat } from './formats/format.ts';
import { JsonFramer, type Framer } from './framer.ts';
import { RecordReader } from './records.ts';
import type { TableLayout } from './table.ts';

const HEAD_BYTES = 64 * 1024;
const JSON_START = /^[\s[]*(\{\s*["}]|\[\s*\])/;
const JSON_NAME = /\.(nd)?jsonl?(\.gz|\.bz2)?$/i;
const TABLE_NAME = /\.[ct]sv(\.gz|\.bz2)?$/i;

export interface TextFile {
  readonly name: string;
  readonly bytes: Chunks;
  /** The user named it. A folder or container may also hold files that are no archive at all. */
  readonly named: boolean;
}

/** One file's tweets, in batches as its bytes arrive. All else goes to `findings`. */
export async function* readFile(
  { name, bytes, named }: TextFile,
  formats: ArchiveFormat[],
  findings: Findings,
  signal?: AbortSignal,
): AsyncIterable<ReceivedTweet[]> {
  // The rest of the bytes may be damaged, but those before still hold tweets.
  let failure: unknown;
  async function* untilFailure(): Chunks {
    try {
      yield* bytes;
    } catch (error) {
      failure = error;
    }
  }
  const [head, chunks] = await peek(untilFailure(), showsItsLayout);
  const text = head.toString('utf8', 0, HEAD_BYTES);
  const [assignment = '', variable] = ASSIGNMENT.exec(text) ?? [];
  if (variable && !isWantedVariable(variable)) return findings.otherFile();

  let framer: Framer = new JsonFramer();
  let table: TableLayout | undefined;
  if (!variable && !JSON_START.test(text) && text.trim()) {
    const { findTable, TableFramer } = await import('./table.ts');
    table = findTable(text, formats);
    if (table) framer = new TableFramer(table);
    else if (TABLE_NAME.test(name)) return findings.unknown(unknownTable(text));
    else if (!named && !JSON_NAME.test(name) && !/\n\{"/.test(text)) return findings.otherFile();
  }

  const reader = new RecordReader(
    { name, variable, columns: table?.columns },
    formats,
    findings,
    table?.format,
  );
  let skipBytes = Buffer.byteLength(assignment);
  for await (const chunk of chunks) {
    yield* reader.read(framer.push(chunk.subarray(skipBytes)));
    skipBytes = 0;
  }
  if (signal?.aborted) return;
  if (failure) findings.problem(describeError(failure));
  yield* reader.read(framer.end());
  yield* reader.end();
  if (!reader.sawRecord && text.trim()) findings.notice('empty-page');
}

function showsItsLayout(head: Buffer): boolean {
  return head.length >= HEAD_BYTES || JSON_START.test(head.toString());
}

function unknownTable(text: string): string {
  const [header] = /[^\r\n]{0,120}/.exec(text.trim()) ?? [];
  return `a table without the id and text columns of a known format: ${header}`;
}
