import { DAY, duration } from '@amba/common';
import { BRIEF_RECONNECTION_MS } from './collection-problems.ts';
import { ROLES } from './heartbeat.ts';
import type { Policy } from './policy.ts';
import { when, type Problem } from './problem.ts';
import type { Snapshot } from './snapshot.ts';
import type { WorkerStatus } from './worker-status.ts';
import { failuresIn, type Verdict } from './workers.ts';

export function workerProblems(snapshot: Snapshot, verdicts: Verdict[], policy: Policy): Problem[] {
  const present = verdicts.filter(({ forget }) => !forget);
  const missing = ROLES.filter((role) => !present.some(({ record }) => record.role === role));
  return [
    ...present.flatMap((verdict) => problemsOf(verdict, policy, snapshot.at)),
    ...missing.map((role): Problem => ({
      key: `missing:${role}`,
      level: 'alarm',
      title: `No ${role} is running`,
      detail: `No supervisor has registered a ${role} in Redis.`,
      remedy: `Start one with "amba-twitter run ${role}" or "docker compose up -d ${role}".`,
      graceMs: policy.outageAfter,
    })),
    ...when(snapshot.corrupt.length > 0, () => ({
      key: 'corrupt-heartbeat',
      level: 'warning',
      title: 'A heartbeat in Redis could not be read',
      detail: `The record of ${snapshot.corrupt.join(', ')} is damaged.`,
      remedy: 'It was removed; a live worker writes it anew. Check what else writes to this Redis.',
    })),
  ];
}

const NOT_AT_WORK: WorkerStatus['state'][] = ['standby', 'stopping', 'silent'];

/** While workers start or hand over, nothing has failed, and yet no tweets move. */
export function handoverProblems(
  workers: WorkerStatus[],
  verdicts: Verdict[],
  now: number,
): Problem[] {
  const jobs = [
    ['fetcher', 'collecting'],
    ['parser', 'delivering'],
  ] as const;
  return jobs.flatMap(([role, job]) => {
    // A worker that reports trouble has that as its problem.
    const troubled = verdicts.some(
      ({ record, heartbeat }) => record.role === role && heartbeat?.trouble,
    );
    const own = workers.filter((worker) => worker.role === role);
    const idle = own.filter(({ state, lastByteAt = 0 }) =>
      state === 'starting' || state === 'connecting'
        ? !troubled && now - lastByteAt > BRIEF_RECONNECTION_MS
        : NOT_AT_WORK.includes(state),
    );
    const states = idle.map(
      ({ id, state }) => `${id} is ${state === 'standby' ? 'on standby' : state}`,
    );
    return when(own.length > 0 && idle.length === own.length, () => ({
      key: `handover:${role}`,
      level: 'alarm',
      title: `Not ${job} at the moment`,
      detail: `No ${role} is at work: ${states.join(', ')}.`,
      remedy: 'Wait a few seconds. Workers start and take over by themselves.',
      passing: true,
    }));
  });
}

function problemsOf(verdict: Verdict, policy: Policy, now: number): Problem[] {
  const { record, heartbeat, health, reason, escalation } = verdict;
  const { id, host } = record;
  // A supervisor can replace a crashed worker between two looks, so its history is read too.
  const last = failuresIn(record.history, policy, now).at(-1);
  const failing = health === 'stalled' || health === 'down';
  const justFailed = last !== undefined && Math.abs(now - record.startedAt) < policy.stallAfter;
  return [
    ...when(failing || (justFailed && last === record.history.at(-1)), () => ({
      key: `worker:${id}`,
      level: 'alarm',
      title: `${id} failed`,
      detail: `${id} on ${host} failed: ${(failing && reason) || last?.reason}.`,
      remedy: `That worker alone ${failing ? 'is being' : 'was'} restarted. Its log says more.`,
      over: !failing,
    })),
    ...when(escalation, () => ({
      key: `escalated:${id}`,
      level: 'alarm',
      title: `${id} needs a person`,
      detail: `${id} on ${host} stays down: ${escalation}. Latest cause: ${reason}.`,
      remedy: `Read its log and run "amba-twitter doctor". Restarts go on, at least every ${duration(policy.slowRestartEvery)}.`,
    })),
    ...when(health === 'lost', () => ({
      key: `lost:${id}`,
      level: 'alarm',
      title: `${id} cannot be reached`,
      detail: `${id} on ${host} is lost: ${reason}.`,
      remedy: 'No restart order can reach it. Check its host or container, and its way to Redis.',
      graceMs: policy.outageAfter,
    })),
    ...when(health === 'quiet', () => ({
      key: 'quiet',
      level: 'alarm',
      title: 'No tweets are arriving',
      detail: `${reason}.`,
      remedy:
        'The fetcher is restarted, less often each time. Check "amba-twitter rules list". ' +
        'If your rules match rarely, raise monitor.quietAfter.',
    })),
    ...when(record.configProblem, () => ({
      key: 'configuration',
      level: 'warning',
      title: `${record.id} runs on an earlier configuration`,
      detail: record.configProblem ?? '',
      remedy:
        'Correct it and run "amba-twitter restart --all". To gain a local Kafka, start "up" anew.',
    })),
    ...when(record.logProblem ?? heartbeat?.logProblem, () => ({
      key: 'log',
      level: 'warning',
      title: 'The log cannot be written',
      detail: `${record.id} on ${record.host} says: ${record.logProblem ?? heartbeat?.logProblem}.`,
      remedy:
        'Free some space on the disk that holds the log. Collection goes on, but log lines are lost.',
    })),
    ...when(heartbeat?.alertsProblem, () => ({
      key: 'alerts',
      level: 'warning',
      title: 'Alerts are not getting out',
      detail: `${heartbeat?.alertsProblem}.`,
      remedy: 'They are retried for three days. Run "amba-twitter doctor --send-test".',
    })),
    ...when(heartbeat?.usageProblem, () => ({
      key: 'usage:unknown',
      level: 'warning',
      title: "The account's usage cannot be read",
      detail: `No warning will come before the cap, because ${heartbeat?.usageProblem}.`,
      remedy: 'Check that the monitor has the right token, with "amba-twitter doctor".',
      graceMs: DAY,
    })),
  ];
}
