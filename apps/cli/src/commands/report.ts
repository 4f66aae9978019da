import { Readable } from 'node:stream';
import { readFacts } from '@amba/collection';
import { UserError } from '@amba/common';
import { makeReport, sectionsOf, toHtml, toMarkdown, type Report } from '@amba/report';
import { parsePeriod, type PeriodFlags } from '@amba/units';
import {
  collectionConfig,
  refusePipelineFile,
  usingCollection,
  type CollectionFlags,
} from '../collection.ts';
import { writeBytes } from '../destination.ts';
import { plain, print } from '../terminal.ts';

export interface ReportFlags extends CollectionFlags, PeriodFlags {
  file?: string;
  json?: boolean;
}

export async function report(flags: ReportFlags): Promise<void> {
  const { file } = flags;
  const now = Date.now();
  const period = parsePeriod(flags, now);
  const write = writerFor(flags);
  const config = collectionConfig(flags);
  refusePipelineFile(file, config);
  const text = write(
    await usingCollection(config, (collection) =>
      makeReport(readFacts(collection, period), period, now),
    ),
  );
  if (file === undefined) return print(text);
  await writeBytes(Readable.from([Buffer.from(`${text}\n`)]), file);
  console.error(plain(`The report is in ${file}`));
}

function writerFor({ file = '', json }: ReportFlags): (report: Report) => string {
  const ending = /\.(\w+?)(\.gz)?$/i.exec(file)?.[1]?.toLowerCase() ?? '';
  if (/^(pdf|docx?|odt|xlsx?|csv|parquet)$/.test(ending)) {
    throw new UserError(
      `--file: a report is .md, .html or .json, not .${ending}. A browser prints the HTML as a PDF, and "export" writes tables.`,
    );
  }
  if (/^html?$/.test(ending)) {
    if (json) throw new UserError(`--json does not go with ${file}. Leave out one of them.`);
    return (report) => toHtml(sectionsOf(report));
  }
  if (json || ending === 'json') return (report) => JSON.stringify(report, null, 2);
  return (report) => toMarkdown(sectionsOf(report));
}
