export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Waits, and returns early without an error once the signal is aborted. */
export function sleep(durationMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, Math.max(0, durationMs));
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    }
    if (signal?.aborted) wake();
    else signal?.addEventListener('abort', wake);
  });
}

/** Stops waiting at the deadline. The work itself goes on, so the caller must release what it holds. */
export async function withDeadline<T>(work: Promise<T>, limitMs: number, what: string): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`${what} took over ${duration(limitMs)}`)), limitMs);
  });
  try {
    return await Promise.race([work, deadline]);
  } finally {
    clearTimeout(timer);
  }
}

/** A length of time for people: "250 ms", "45 s", "12 min", "3.5 h", "4 days". */
export function duration(lengthMs: number): string {
  if (lengthMs < SECOND) return `${Math.max(0, Math.round(lengthMs))} ms`;
  if (lengthMs < 2 * MINUTE) return `${Math.round(lengthMs / SECOND)} s`;
  if (lengthMs < HOUR) return `${Math.round(lengthMs / MINUTE)} min`;
  if (lengthMs < 2 * DAY) return `${Number((lengthMs / HOUR).toFixed(1))} h`;
  return `${Math.round(lengthMs / DAY)} days`;
}

/** ISO 8601 in UTC, to the second. */
export function isoSeconds(at: number): string {
  return `${new Date(at).toISOString().slice(0, 19)}Z`;
}

/** The UTC day, as 2027-01-31. */
export function isoDate(at: number): string {
  return isoSeconds(at).slice(0, 10);
}
