import { randomUUID } from 'node:crypto';
import { duration, grouped, isoSeconds, sleep, tweets, UserError } from '@amba/common';
import { xSettings } from '@amba/config';
import {
  fillGap,
  planSearch,
  searchableAt,
  viewGap,
  windowEnd,
  type Filler,
  type Gap,
  type GapView,
} from '@amba/gaps';
import { gapStore, readAllGaps, withRedis } from '@amba/redis';
import { timeAtX, XApi } from '@amba/x';
import { stringify } from 'csv-stringify/sync';
import { targetConfig, type TargetFlags } from '../running.ts';
import { confirm, plain, print, stopSignal, table } from '../terminal.ts';
import { readGaps } from './read-gaps.ts';

const COLUMNS = ['id', 'start', 'end', 'seconds', 'state', 'found', 'cause', 'why'];

export async function list(flags: TargetFlags & { json?: boolean; csv?: boolean }): Promise<void> {
  const { at, gaps } = await readGaps(targetConfig(flags));
  if (flags.json) return print(JSON.stringify(gaps, null, 2));
  const rows = gaps.map((gap) => row(gap, at));
  if (flags.csv) return print(stringify([COLUMNS, ...rows], { escape_formulas: true, eof: false }));
  const head = COLUMNS.map((name) => name.toUpperCase());
  return print(rows.length > 0 ? table(head, rows) : 'There are no gaps.');
}

function row(gap: GapView, now: number): (string | number)[] {
  const { id, startAt, endAt, state, found, cause, why } = gap;
  const seconds = Math.round(((endAt ?? now) - startAt) / 100) / 10;
  const end = endAt ? isoSeconds(endAt) : '';
  return [id ?? '', isoSeconds(startAt), end, seconds, state, found, cause, why];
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

    const rules = await new XApi(xSettings(config)).listRules();
    for (const gap of gaps) {
      const { fromAt, remaining } = gap.search ?? planSearch(gap, rules, config, redis.now());
      const window = `${isoSeconds(fromAt)} to ${isoSeconds(windowEnd(gap, config))}`;
      const length = duration(gap.endAt - gap.startAt);
      await print(`Gap ${gap.id} (${length}): search ${window}; queries: ${remaining.length}`);
    }
    const most = `${tweets(flags.limit)} a gap and ${grouped(flags.limit * gaps.length)} in all`;
    await print(`X bills every tweet found. This stops at ${most} (--limit).`);
    await confirm('Search now?', flags);

    const signal = stopSignal();
    const [store, searcher] = [
      gapStore(redis, randomUUID(), timeAtX),
      new XApi(xSettings(config), signal),
    ];
    const filler = { settings: config, store, searcher, signal, pause: showing(signal) };
    let complete = true;
    for (const gap of gaps) {
      // Even a short gap takes half a minute, which in silence looks like a hang.
      console.error(`Gap ${gap.id}: searching, at the pace that X allows`);
      await sleep(searchableAt(gap, config) - timeAtX(), signal);
      const filled = await fillGap(filler, gap.id, (gap.search?.found ?? 0) + flags.limit);
      if (signal.aborted) throw new UserError('Stopped. "gaps fill" goes on from here.');
      const view = filled && viewGap(filled, redis.now());
      const result = view && `${view.state}, ${tweets(view.found)} found: ${view.why}`;
      await print(plain(`Gap ${gap.id}: ${result ?? 'someone else is filling it'}`));
      complete &&= view?.fillable === false;
    }
    return complete ? 0 : 1;
  });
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
      if (search.pages > 0) console.error(`Gap ${id}: ${tweets(search.found)} so far`);
    }
    await sleep(durationMs, signal);
  };
}
