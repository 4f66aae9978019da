import { DAY, HOUR, isoSeconds, MINUTE, plural, SECOND } from '@amba/common';

/** In UTC, as 2027-01-31 14:00:00. */
export const time = (at: number): string => isoSeconds(at).slice(0, -1).replace('T', ' ');

const UNITS = [
  ['day', DAY, Infinity],
  ['h', HOUR, DAY],
  ['min', MINUTE, HOUR],
  ['s', SECOND, MINUTE],
] as const;

/** To the second, as "3 days 14 h 5 s", where `duration` would say "4 days". */
export function exactDuration(lengthMs: number): string {
  if (lengthMs < SECOND) return `${Math.round(lengthMs)} ms`;
  if (lengthMs < MINUTE) return `${Math.round(lengthMs / 100) / 10} s`;
  const rounded = Math.round(lengthMs / SECOND) * SECOND;
  return UNITS.flatMap(([name, unitMs, nextMs]) => {
    const count = Math.floor((rounded % nextMs) / unitMs);
    if (count === 0) return [];
    return unitMs === DAY ? plural(count, name) : `${count} ${name}`;
  }).join(' ');
}

/** Rounded down, so that 100% means all of it. */
export function percent(part: number, whole: number): string {
  const hundredths = Math.floor((part * 10_000) / whole);
  return part > 0 && hundredths === 0 ? 'under 0.01%' : `${hundredths / 100}%`;
}

/** The items, with commas and a last "and" between them. */
export function listed<Item>(items: readonly Item[]): (Item | string)[] {
  return items.flatMap((item, at) =>
    at === 0 ? [item] : [at === items.length - 1 ? ' and ' : ', ', item],
  );
}

export const was = (count: number): string => (count === 1 ? 'was' : 'were');
