import { randomUUID } from 'node:crypto';
import { duration, grouped, isoSeconds, sleep, tweets, UserError } from '@amba/common';
import { xSettings } from '@amba/config';
import {
  currentHistory,
  fillGap,
  nextSearch,
  searchableAt,
  viewGap,
  windowEnd,
  type Filler,
  type Gap,
  type GapSearch,
  type GapView,
} from '@amba/gaps';
import { gapStore, readAllGaps, withRedis } from '@amba/redis';
import { timeAtX, XApi } from '@amba/x';
import { stringify } from 'csv-stringify/sync';
import { targetConfig, type TargetFlags } from '../running.ts';
import { confirm, plain, print, stopSignal, table } from '../terminal.ts';
import { readGaps } from './read-gaps.ts';

const CSV_COLUMNS = [
  'id',
  'start',
  'end',
  'seconds',
  'state',
  'found',
  'cause',
  'why',
  'recovered',
];
const COLUMNS = ['id', 'start', 'end', 'seconds', 'state', 'recovered', 'cause', 'why'];

export async function list(flags: TargetFlags & { json?: boolean; csv?: boolean }): Promise<void> {
  const { at, gaps } = await readGaps(targetConfig(flags));
  if (flags.json) return print(JSON.stringify(gaps, null, 2));
  const rows = gaps.map((gap) => row(gap, at));
  const cells = (columns: string[]): (string | number)[][] =>
    rows.map((row) => columns.map((name) => row[name] ?? ''));
  if (flags.csv) {
    return print(
      stringify([CSV_COLUMNS, ...cells(CSV_COLUMNS)], { escape_formulas: true, eof: false }),
    );
  }
  const head = COLUMNS.map((name) => name.toUpperCase());
  return print(rows.length > 0 ? table(head, cells(COLUMNS)) : 'There are no gaps.');
}

function row(gap: GapView, now: number): Record<string, string | number | null> {
  const { startAt, endAt, fillable, ...rest } = gap;
  const seconds = Math.round(((endAt ?? now) - startAt) / 100) / 10;
  return { ...rest, start: isoSeconds(startAt), end: endAt && isoSeconds(endAt), seconds };
}

export async function fill(
  ids: string[],
  flags: TargetFlags & { limit: number; yes?: boolean },
): Promise<number> {
  const config = targetConfig(flags);
  return withRedis(config, async (redis) => {
    await redis.syncClock();
    const gaps = choose(await readAllGaps(redis), ids, redis.now());
    if (gaps.length === 0) return print('No gap can be searched any further.').then(() => 0);

    const stop = new AbortController();
    const { signal } = stop;
    const [store, searcher] = [
      gapStore(redis, randomUUID(), timeAtX),
      new XApi(xSettings(config), signal),
    ];
    const filler = { settings: config, store, searcher, signal, pause: showing(signal) };
    const history = await currentHistory(filler);
    const searches = new Map<Gap, GapSearch>();
    for (const gap of gaps) {
      const search = await nextSearch(filler, gap, history);
      searches.set(gap, search);
      await print(preview(gap, search, windowEnd(gap, config)));
    }
    const most = `${tweets(flags.limit)} a gap and ${grouped(flags.limit * gaps.length)} in all`;
    await print(`X bills every tweet found. This stops at ${most} (--limit).`);
    await confirm('Search now?', flags);

    stopSignal().addEventListener('abort', () => stop.abort());
    let complete = true;
    for (const [gap, search] of searches) {
      // Even a short gap takes half a minute, which in silence looks like a hang.
      console.error(`Gap ${gap.id}: searching, at the pace that X allows`);
      await sleep(searchableAt(gap, config) - timeAtX(), signal);
      const filled = await fillGap(filler, gap.id, search.found + flags.limit, search);
      if (signal.aborted) throw new UserError('Stopped. "gaps fill" goes on from here.');
      const view = filled && viewGap(filled, redis.now());
      const result = view && `${view.state}, ${yieldOf(view)}: ${view.why}`;
      await print(plain(`Gap ${gap.id}: ${result ?? 'someone else is filling it'}`));
      complete &&= view?.fillable === false;
    }
    return complete ? 0 : 1;
  });
}

function preview(gap: Gap, { fromAt, remaining }: GapSearch, endAt: number): string {
  const length = duration(gap.endAt - gap.startAt);
  const queries = new Map<string, number>();
  for (const query of remaining) {
    const window = `${isoSeconds(query.fromAt ?? fromAt)} to ${isoSeconds(query.untilAt ?? endAt)}`;
    queries.set(window, (queries.get(window) ?? 0) + 1);
  }
  const parts = [...queries].map(([window, count]) => `search ${window}; queries: ${count}`);
  return `Gap ${gap.id} (${length}): ${parts.join('\n  and ') || 'no rule can be searched'}`;
}

function yieldOf({ found, recovered }: GapView): string {
  return recovered === null
    ? `${tweets(found)} found, repeats included`
    : `${tweets(recovered)} recovered`;
}

function choose(gaps: Gap[], ids: string[], now: number): Gap[] {
  const unknown = ids.filter((id) => !gaps.some((gap) => String(gap.id) === id));
  if (unknown.length > 0) throw new UserError(`There is no gap ${unknown.join(', ')}.`);
  const named = gaps.filter(({ id }) => ids.length === 0 || ids.includes(String(id)));
  return named.filter((gap) => viewGap(gap, now).fillable);
}

/** Says how far the search has come, at every tenth page and before each wait for X. */
function showing(signal: AbortSignal): Filler['pause'] {
  let shownPages = 0;
  return async (durationMs, { id, search, setback }) => {
    if (setback) console.error(plain(`Gap ${id}: ${setback}; waiting ${duration(durationMs)}`));
    else if (search && search.pages % 10 === 0 && search.pages !== shownPages) {
      shownPages = search.pages;
      if (search.pages > 0) console.error(`Gap ${id}: ${tweets(search.found)} read so far`);
    }
    await sleep(durationMs, signal);
  };
}
