import { deflateSync, inflateSync } from 'node:zlib';
import { SCRUB_GEO, type Check, type IdPage, type Scope } from '@amba/deletions';
import type { Collection } from './collection.ts';
import { storedTime } from './schema.ts';

const PAGE_IDS = 5000;

/** The simulator's authors have ids that X will not give out before the year 2078. */
export const IS_SYNTHETIC = `(coalesce(author_id, '') GLOB '9000000000?????????')`;

/** The next ids of tweets, and of those that they embed or refer to, that have not been removed. */
export function idsAfter(collection: Collection, after: string, scope: Scope): IdPage {
  const isHeld = (synthetic: string): string => {
    const isInScope = `(?2 OR origin != 'import') AND ${IS_SYNTHETIC} = (${synthetic})`;
    return `EXISTS (SELECT 1 FROM tweets WHERE id = page.id AND ${isInScope}
      UNION ALL SELECT 1 FROM embedded CROSS JOIN tweets USING (position)
      WHERE embedded.id = page.id AND ${isInScope})`;
  };
  // The page is cut before it is filtered, so that a large archive cannot make one call long.
  const rows = collection.all<{ id: string; kind: 'wanted' | 'skipped' | null }>(
    `SELECT id, CASE
       WHEN EXISTS (SELECT 1 FROM deletions WHERE id = page.id AND reason != '${SCRUB_GEO}') THEN NULL
       WHEN ${isHeld('?3')} THEN 'wanted'
       WHEN ${isHeld('NOT ?3')} THEN 'skipped' END AS kind
     FROM (SELECT id FROM tweets WHERE id > ?1 UNION SELECT id FROM embedded WHERE id > ?1
           ORDER BY 1 LIMIT ${PAGE_IDS}) AS page ORDER BY id`,
    ...[after, Number(scope.imported), Number(scope.synthetic)],
  );
  return {
    // X takes no other form of id, and one bad line could fail the whole job.
    ids: rows.flatMap(({ id, kind }) =>
      kind === 'wanted' && /^[1-9]\d{0,18}$/.test(id) ? id : [],
    ),
    skipped: rows.filter(({ kind }) => kind === 'skipped').length,
    last: rows[PAGE_IDS - 1]?.id,
  };
}

/** The latest check, finished or not. */
export function readCheck(collection: Collection): Check | undefined {
  const row = collection.get<{ json: string }>(
    'SELECT json FROM deletion_checks ORDER BY rowid DESC LIMIT 1',
  );
  return row && (JSON.parse(row.json) as Check);
}

export function saveCheck(collection: Collection, check: Check, question?: IdPage): Promise<void> {
  const { startedAt, finishedAt } = check;
  const packed = question ? deflateSync(JSON.stringify(question), { level: 1 }) : null;
  return collection.write(() => {
    // There is one unfinished check at most, and a finished one is never saved again.
    collection.run('DELETE FROM deletion_checks WHERE finished_at IS NULL');
    collection.run(
      'INSERT INTO deletion_checks VALUES (?, ?, ?, ?)',
      storedTime(startedAt),
      finishedAt === undefined ? null : storedTime(finishedAt),
      JSON.stringify(check),
      packed,
    );
  });
}

/** What the open job has asked. */
export function readQuestion(collection: Collection): IdPage {
  const { question } = collection.get<{ question: Uint8Array }>(
    'SELECT question FROM deletion_checks WHERE finished_at IS NULL',
  )!;
  return JSON.parse(inflateSync(question).toString()) as IdPage;
}
