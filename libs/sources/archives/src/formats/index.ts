import { accountDownload } from './account.ts';
import { ambaEvents } from './amba-events.ts';
import { apify } from './apify.ts';
import { bareTweets } from './bare.ts';
import { flatRecords } from './flat.ts';
import { flattened } from './flattened.ts';
import type { ArchiveFormat } from './format.ts';
import { graphql, zeeschuimer } from './graphql.ts';
import { ownFields } from './own-fields.ts';
import { snscrape } from './snscrape.ts';
import { twarcCsv } from './twarc-csv.ts';
import { twitwi } from './twitwi.ts';
import { v1 } from './v1.ts';
import { v2Pages, v2Stream } from './v2.ts';
import { webExporter } from './web-exporter.ts';
import { elasticsearch, wrappers } from './wrappers.ts';

/**
 * Every format. The first that recognises a record reads it, so the more particular come first.
 * Some remember what earlier files said, so each run makes its own.
 */
export function createFormats(): ArchiveFormat[] {
  return [
    zeeschuimer,
    v2Stream,
    v2Pages,
    ambaEvents,
    elasticsearch,
    accountDownload(),
    snscrape,
    apify,
    webExporter,
    twitwi,
    twarcCsv,
    flatRecords,
    v1,
    ownFields,
    flattened,
    bareTweets(),
    wrappers,
    graphql,
  ];
}
