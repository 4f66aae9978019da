import { SECOND } from '@amba/common';
import type { Collection } from './collection.ts';

// A tweet's position is the second of its posting, times a million, plus a counter. Every table and
// the search index are ordered by it, so a period is one range in each, however large the file.

const PER_SECOND = 1e6;
/** In the year 2255. Later positions would not be exact as JavaScript numbers. */
const LAST_SECOND = 9e9;

/** The first position of the second that holds this instant. */
export function positionAt(at: number): number {
  return Math.min(Math.max(0, Math.floor(at / SECOND)), LAST_SECOND) * PER_SECOND;
}

/** A free position for a tweet posted at this instant. */
export function nextPosition(collection: Collection, at: number): number {
  return afterLast(collection, positionAt(at));
}

/** No tweet posted before this instant has this position or a later one. */
export const endPosition = nextPosition;

/** A full second runs over into the next, as when an archive gives all its tweets one time. */
function afterLast(collection: Collection, start: number): number {
  const end = start + PER_SECOND;
  const { last } = collection.get<{ last: number | null }>(
    'SELECT max(position) AS last FROM tweets WHERE position >= ? AND position < ?',
    start,
    end,
  )!;
  if (last === null) return start;
  return last + 1 < end ? last + 1 : afterLast(collection, end);
}
