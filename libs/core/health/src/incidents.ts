import { DAY, HOUR } from '@amba/common';
import type { Problem } from './problem.ts';
import type { Policy } from './policy.ts';

export interface Incident extends Problem {
  openedAt: number;
  /** `detail` stays as it was when the incident began or last rose. This is what was seen since. */
  latest?: string;
  /** When its problem went away. Cleared again if the problem comes back. */
  goneAt?: number;
  /** When its problem last came back. */
  backAt?: number;
  closedAt?: number;
}

export interface Incidents {
  open: Incident[];
  /** Newest first. */
  closed: Incident[];
  /** Problems that have not yet lasted long enough for an alert, and when each was first seen. */
  suspects: Record<string, number>;
  /** How many reminders were sent since the alarms began, and when the last alert was. */
  reminders: number;
  toldAt: number;
}

/** What people must be told after one look. It goes out as one message. */
export interface News {
  opened: Incident[];
  recovered: Incident[];
  /** The other alarms that are still open. */
  standing: Incident[];
}

export interface Look {
  now: number;
  problems: Problem[];
  /** Unknown while Redis does not answer. */
  lastTweetAt?: number;
  /** For each output, when the oldest tweet that it has yet to deliver came. */
  outputs?: { name: string; waitingSince?: number }[];
  /** Redis does not answer, so a problem that is not listed may still exist. */
  blind?: boolean;
}

export const NO_INCIDENTS: Incidents = {
  open: [],
  closed: [],
  suspects: {},
  reminders: 0,
  toldAt: 0,
};

const KEPT_CLOSED = 50;
const RELAPSE_FACTOR = 30;
/** A problem that returns before its incident has ended is told again only if it lasts this long. */
const LASTING_RELAPSE_MS = HOUR / 2;
const LONGEST_RECOVERY_MS = 6 * HOUR;

const isAlarm = ({ level }: Problem): boolean => level === 'alarm';

function belongsTo({ key, family }: Problem, incident: Incident): boolean {
  return key === incident.key || (family !== undefined && family === incident.family);
}

/** Splits the problems into those that count, and those that have yet to last long enough. */
function sortOut(
  before: Incidents,
  { now, problems }: Look,
): { lasting: Problem[] } & Pick<Incidents, 'suspects'> {
  const lasting: Problem[] = [];
  const suspects: Incidents['suspects'] = {};
  for (const problem of problems.filter(({ passing }) => !passing)) {
    const since = before.suspects[problem.key] ?? now;
    // A problem that has gone must last again to return, so a brief other fault is not taken for it.
    const ongoing = before.open.some(
      (open) => belongsTo(problem, open) && open.goneAt === undefined,
    );
    if (ongoing || now - since >= (problem.graceMs ?? 0)) lasting.push(problem);
    else suspects[problem.key] = since;
  }
  return { lasting, suspects };
}

export function advance(
  before: Incidents,
  look: Look,
  policy: Policy,
): { incidents: Incidents; news?: News } {
  const { now } = look;
  const { lasting, suspects } = sortOut(before, look);
  const risen: Incident[] = [];
  const carried = before.open.map((incident): Incident => {
    const problem = lasting.find((one) => belongsTo(one, incident));
    if (!problem) return look.blind ? incident : { ...incident, goneAt: incident.goneAt ?? now };
    const { openedAt, detail, goneAt, step = Infinity } = incident;
    const next = { ...problem, openedAt, backAt: goneAt === undefined ? incident.backAt : now };
    if ((problem.step ?? 0) > step) risen.push(next);
    return risen.includes(next) || problem.detail === detail
      ? next
      : { ...next, detail, latest: problem.detail };
  });
  const fresh = lasting
    .filter((problem) => !before.open.some((incident) => belongsTo(problem, incident)))
    .map((problem) => ({ ...problem, openedAt: before.suspects[problem.key] ?? now }));
  const opened = [...fresh, ...risen];

  const calm = carried.filter(({ key }) => !(key in suspects));
  const ended = endedAmong(calm, before.closed, look, policy);
  const kept = carried.filter((incident) => !ended.includes(incident));
  const closed = ended.map((incident) => ({ ...incident, closedAt: now }));
  const recovered = closed.filter(isAlarm);
  const standing = kept.filter((incident) => isAlarm(incident) && incident.goneAt === undefined);

  const told = opened.length > 0 || recovered.length > 0;
  const sent = kept.some(isAlarm) ? before.reminders : 0;
  const relapsed = standing.some(
    ({ backAt = 0 }) => backAt > before.toldAt && now - backAt >= LASTING_RELAPSE_MS,
  );
  const relapseWaitMs = relapsed ? Math.min(HOUR * 2 ** sent, DAY) : Infinity;
  const waitMs = Math.min(policy.remindAfter[sent] ?? Infinity, relapseWaitMs);
  const remind = !told && standing.length > 0 && now - before.toldAt >= waitMs;
  return {
    incidents: {
      open: [...kept, ...fresh],
      closed: [...closed, ...before.closed].slice(0, KEPT_CLOSED),
      suspects,
      reminders: sent + Number(remind),
      toldAt: told || remind ? now : before.toldAt,
    },
    news: told || remind ? { opened, recovered, standing } : undefined,
  };
}

/** When the latest tweet came that is known to have gone all the way through. */
function flowedAt({ output }: Incident, { now, lastTweetAt = 0, outputs = [] }: Look): number {
  const own = outputs.filter(({ name }) => name === output);
  const through = (own.length > 0 ? own : outputs).map(({ waitingSince = now }) => waitingSince);
  return Math.min(lastTweetAt, Math.max(0, ...through));
}

/** An alarm ends only when tweets flow again, and each relapse in a day makes it wait longer. */
function endedAmong(open: Incident[], closed: Incident[], look: Look, policy: Policy): Incident[] {
  const { now } = look;
  const endsInMs = (incident: Incident): number => {
    const { key, openedAt, goneAt } = incident;
    if (goneAt === undefined) return Infinity;
    if (isAlarm(incident) && flowedAt(incident, look) <= goneAt - policy.checkEvery)
      return Infinity;
    const relapses = closed.filter(
      (past) => past.key === key && openedAt - past.openedAt < DAY,
    ).length;
    const calmMs = Math.min(
      policy.recoveredAfter * RELAPSE_FACTOR ** relapses,
      LONGEST_RECOVERY_MS,
    );
    return goneAt + calmMs - now;
  };
  const waits = open.map(endsInMs);
  // Alarms that are about to end together share one message.
  if (waits.some((waitMs) => waitMs > 0 && waitMs <= policy.recoveredAfter)) return [];
  return open.filter((_, index) => waits[index]! <= 0);
}
