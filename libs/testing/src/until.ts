import { duration, SECOND, sleep } from '@amba/common';

const POLL_MS = 25;

type Falsy = false | 0 | '' | null | undefined;

/** Polls until the condition gives a truthy value, and returns it. A throw counts as "not yet". */
export async function until<T>(
  condition: () => T | Promise<T>,
  { what = String(condition), timeoutMs = 30 * SECOND }: { what?: string; timeoutMs?: number } = {},
): Promise<Exclude<T, Falsy>> {
  const giveUpAt = performance.now() + timeoutMs;
  for (;;) {
    let cause: unknown;
    try {
      const value = await condition();
      if (value) return value as Exclude<T, Falsy>;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > giveUpAt) {
      throw new Error(`Waited ${duration(timeoutMs)} in vain for ${what}`, { cause });
    }
    await sleep(POLL_MS);
  }
}
