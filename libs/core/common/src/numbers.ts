/** 1234567 as "1,234,567". Intl would do the same, and add its start-up time to every command. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** In the units of the settings and of Redis, where a megabyte is 2^20 bytes. */
export function megabytes(bytes: number): string {
  return `${grouped(Math.round(bytes / 2 ** 20))} MB`;
}

export function plural(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export const tweets = (count: number): string => plural(count, 'tweet');
