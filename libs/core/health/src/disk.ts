import { DAY, duration, HOUR, megabytes } from '@amba/common';
import { when, type Problem } from './problem.ts';

/** The disk that holds the collection. */
export interface Disk {
  path: string;
  freeBytes: number;
  totalBytes: number;
  /** At the pace of the last day. Absent while it is not filling, or too little is known. */
  fullInMs?: number;
}

export interface DiskSample {
  at: number;
  freeBytes: number;
}

const GB = 2 ** 30;
const ALARM_BYTES = GB / 4;
const WARN_AHEAD_MS = 7 * DAY;

/** From samples, oldest first. Both halves must have shrunk, as one large file is no trend. */
export function fullInMs(samples: readonly DiskSample[]): number | undefined {
  const [first, middle, last] = [samples[0], samples[samples.length >> 1], samples.at(-1)];
  if (!first || !middle || !last || last.at - first.at < HOUR) return undefined;
  const pace = (from: DiskSample, to: DiskSample): number =>
    (from.freeBytes - to.freeBytes) / (to.at - from.at);
  const bytesPerMs = Math.min(pace(first, middle), pace(middle, last));
  return bytesPerMs > 0 ? Math.round(last.freeBytes / bytesPerMs) : undefined;
}

export function diskProblems(disk: Disk | undefined): Problem[] {
  if (!disk) return [];
  const { path, freeBytes, totalBytes, fullInMs = Infinity } = disk;
  const soon = fullInMs < WARN_AHEAD_MS;
  // A tenth of the disk, but a small disk needs more and a large one less.
  const lowBytes = Math.min(Math.max(totalBytes / 10, GB), 10 * GB);
  const outlook = soon ? ` At the present pace it is full in ${duration(fullInMs)}.` : '';
  const advice = {
    detail: `The disk of ${path} has ${megabytes(freeBytes)} free of ${megabytes(totalBytes)}.${outlook}`,
    remedy: 'Free some space, move the collection to a larger disk, or set collection.retention.',
  };
  return [
    ...when(soon || freeBytes < lowBytes, () => ({
      key: 'disk:low',
      level: 'warning',
      title: "The collection's disk is filling up",
      ...advice,
    })),
    ...when(freeBytes < ALARM_BYTES, () => ({
      key: 'disk:full',
      level: 'alarm',
      title: "The collection's disk is nearly full",
      ...advice,
    })),
  ];
}
