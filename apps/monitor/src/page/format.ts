import { DAY, duration, isoDate, isoSeconds, SECOND } from '@amba/common';

export const UNKNOWN = '–';

const numbers = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });

export const number = (value: number): string => numbers.format(value);
export const date = isoDate;
export const time = (at: number): string => isoSeconds(at).slice(11, 19);
export const dateTime = (at: number): string => `${date(at)} ${time(at)}`;

/** Puts an instant into words. */
export type Clock = (at: number | undefined) => string;

/** Uses the monitor's time, as the browser's clock may be wrong. Old data gets a time, not an age. */
export function clockAt(now: number, current: boolean): Clock {
  return (at) => {
    if (at === undefined) return UNKNOWN;
    if (!current) return Math.abs(now - at) < DAY ? `at ${time(at)}` : `on ${date(at)}`;
    if (Math.abs(now - at) < SECOND) return 'just now';
    return at > now ? `in ${duration(at - now)}` : `${duration(now - at)} ago`;
  };
}
