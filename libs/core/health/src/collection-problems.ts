import { duration, SECOND } from '@amba/common';
import type { Heartbeat } from './heartbeat.ts';
import type { Policy } from './policy.ts';
import { when, type Problem } from './problem.ts';
import type { Snapshot } from './snapshot.ts';
import type { Verdict } from './workers.ts';

/** X ends connections now and then. One that is back this soon does not fail a health check. */
export const BRIEF_RECONNECTION_MS = 2 * SECOND;

/** Why a fetcher that runs collects nothing, or not what was configured. */
export function collectionProblems(
  { at, lastTweetAt = 0 }: Snapshot,
  { record, heartbeat }: Verdict,
  policy: Policy,
): Problem[] {
  if (!heartbeat) return [];
  const { failingSince = at, rulesProblem } = heartbeat;
  // A new connection does not reset this, because X can accept each one and close it at once.
  const signs = [failingSince, lastTweetAt, record.createdAt];
  // A time ahead of the clock is from before the clock was set back.
  const offSince = Math.max(...signs.filter((time) => time <= at + policy.stallAfter));
  return [
    ...connectionProblems(heartbeat, offSince, at, policy),
    ...when(rulesProblem, () => ({
      key: 'rules',
      level: 'alarm',
      title: 'The configured rules are not in effect',
      detail: rulesProblem ?? '',
      remedy: 'Correct them, check with "amba-twitter rules plan", and restart the fetcher.',
    })),
  ];
}

function connectionProblems(
  { trouble, holding, retryAt = 0, lastByteAt = 0 }: Heartbeat,
  offSince: number,
  now: number,
  policy: Policy,
): Problem[] {
  if (!trouble) return [];
  const { kind, blocking, cause, remedy } = trouble;
  const detail = `No tweets are collected, because ${cause}.`;
  const problem = { key: 'x:unreachable', level: 'alarm', detail, remedy } as const;
  if (blocking) return [{ ...problem, key: `x:${kind}`, title: 'Collection has stopped' }];
  // Redis has an alarm of its own for this.
  if (holding) return [];
  if (now - offSince > policy.disconnectedAfter) {
    const title = `No lasting connection to X for ${duration(now - offSince)}`;
    const check = 'Run "amba-twitter doctor", and see whether X reports an outage.';
    return [{ ...problem, title, remedy: `${check} ${remedy}` }];
  }
  // A wait that is planned counts from its start, so a refusal shows at once.
  const breakMs = Math.max(now, retryAt) - Math.max(offSince, lastByteAt);
  if (breakMs <= BRIEF_RECONNECTION_MS) return [];
  return [{ ...problem, title: 'Not collecting, retrying', passing: true }];
}
