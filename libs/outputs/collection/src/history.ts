import type { Gap } from '@amba/gaps';
import { plainTag, type RuleRecord } from '@amba/rules';
import type { Collection } from './collection.ts';
import { storedTime } from './schema.ts';

/** What Redis knows of a source's past. Saving it adds and updates, and never removes. */
export interface History {
  readonly source: string;
  /** When this Redis was first used. One that has lost its data begins a new period. */
  readonly redisCreatedAt: number;
  readonly coveredUntil?: number;
  /** Any of its gaps. */
  readonly gaps: readonly Gap[];
  /** All of its rules, or none if they were not read. */
  readonly rules?: readonly RuleRecord[];
}

export function saveHistory(collection: Collection, history: History): Promise<void> {
  return collection.write(() => {
    saveCoverage(collection, history);
    for (const gap of history.gaps) saveGap(collection, history.source, gap);
    saveRules(collection, history);
  });
}

/** A period starts with its first live tweet, or when it was first seen covered, if that is earlier. */
function saveCoverage(collection: Collection, history: History): void {
  if (history.coveredUntil === undefined) return;
  const [until, createdAt] = [storedTime(history.coveredUntil), storedTime(history.redisCreatedAt)];
  const period = [history.source, createdAt];
  const known = collection.run(
    'UPDATE coverage SET end_at = max(end_at, ?) WHERE source = ? AND redis_created_at = ?',
    until,
    ...period,
  );
  if (known) return;
  const first = collection.get<{ received_at: string }>(
    `SELECT received_at FROM tweets
     WHERE source = ? AND received_at BETWEEN ? AND ? AND origin = 'live'
     ORDER BY received_at LIMIT 1`,
    ...period,
    until,
  );
  collection.run(
    'INSERT INTO coverage VALUES (?, ?, ?, ?)',
    ...period,
    first?.received_at ?? until,
    until,
  );
}

function saveRules(collection: Collection, { source, redisCreatedAt, rules = [] }: History): void {
  if (rules.length === 0) return;
  // A rule that Redis has forgotten was last known to be in force when the period before ended.
  collection.run(
    `UPDATE rules SET end_at = max(start_at, coalesce(
       (SELECT max(end_at) FROM coverage WHERE source = rules.source AND redis_created_at < ?), ''))
     WHERE source = ? AND end_at IS NULL AND id || start_at NOT IN (SELECT value FROM json_each(?))`,
    storedTime(redisCreatedAt),
    source,
    JSON.stringify(rules.map(({ id, fromAt }) => id + storedTime(fromAt))),
  );
  for (const { id, tag, value, fromAt, untilAt } of rules) {
    collection.run(
      `INSERT INTO rules VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
       SET end_at = excluded.end_at WHERE end_at IS NOT excluded.end_at`,
      source,
      id,
      plainTag(tag ?? ''),
      value,
      storedTime(fromAt),
      untilAt === undefined ? null : storedTime(untilAt),
    );
  }
}

function saveGap(collection: Collection, source: string, gap: Gap): void {
  collection.run(
    `INSERT INTO gaps VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
     SET found = excluded.found, json = excluded.json WHERE json != excluded.json`,
    source,
    gap.id,
    storedTime(gap.startAt),
    storedTime(gap.endAt),
    gap.cause,
    gap.search?.found ?? 0,
    JSON.stringify(gap),
  );
}

/** Their tags are as the user wrote them. */
export function readStoredRules(collection: Collection): RuleRecord[] {
  return collection
    .all<Record<'id' | 'tag' | 'value' | 'start_at', string> & { end_at: string | null }>(
      'SELECT id, tag, value, start_at, end_at FROM rules ORDER BY start_at, id',
    )
    .map(({ start_at, end_at, ...rule }) => ({
      ...rule,
      fromAt: Date.parse(start_at),
      untilAt: end_at === null ? undefined : Date.parse(end_at),
    }));
}

/** Oldest first. Ids start again at 1 after Redis has lost its data. */
export function readStoredGaps(collection: Collection): Gap[] {
  return collection
    .all<{ json: string }>('SELECT json FROM gaps ORDER BY start_at, id')
    .map(({ json }) => JSON.parse(json) as Gap);
}

export function readStoredCoveredUntil(collection: Collection): number | undefined {
  const { at } = collection.get<{ at: string | null }>('SELECT max(end_at) AS at FROM coverage')!;
  return at === null ? undefined : Date.parse(at);
}
