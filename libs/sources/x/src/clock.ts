import { SECOND } from '@amba/common';

/** From the monotonic clock to X's. Until X has answered, this machine's clock stands in. */
let offsetMs = performance.timeOrigin;

/** The time at X. Gaps are searched by it, so they must not depend on this machine's clock. */
export function timeAtX(): number {
  return Math.round(performance.now() + offsetMs);
}

/** Takes an answer's Date header, and when the request left on the monotonic clock. */
export function learnTimeAtX(date: string | undefined, askedAt: number): void {
  const earliest = Date.parse(date ?? '');
  if (Number.isNaN(earliest)) return;
  // The header has whole seconds, so a finer clock that agrees with it is preferred.
  const latest = earliest + SECOND + performance.now() - askedAt;
  const agreeing = [Date.now(), timeAtX()].find((at) => at >= earliest && at <= latest + SECOND);
  offsetMs = (agreeing ?? earliest + SECOND / 2) - performance.now();
}
