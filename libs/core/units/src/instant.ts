import { MINUTE, UserError } from '@amba/common';
import { durationMs } from './quantities.ts';

const ISO =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:[.,](\d+))? ?(?:Z|UTC|([+-])([01]\d):?([0-5]\d)?)?)?$/i;
const EXAMPLES = 'such as 7d (ago), 2027-01-31 or 2027-01-31T14:00:00+01:00';

/** "7d" before `now`, a date or an ISO instant, as milliseconds. Without a zone it is UTC. */
export function parseInstant(text: string, now: number): number | undefined {
  const iso = ISO.exec(text.trim());
  if (!iso) {
    const agoMs = durationMs.safeParse(text).data;
    return agoMs === undefined ? undefined : Math.max(0, Math.round(now - agoMs));
  }
  const [, date, time = '00:00', seconds = ':00', fraction = '', sign, hours = 0, minutes = 0] =
    iso;
  const written = `${date}T${time}${seconds}.${fraction.padEnd(3, '0').slice(0, 3)}Z`;
  // Date would take 30 February for a day in March.
  if (new Date(written).toJSON() !== written) return undefined;
  const offsetMs = (60 * Number(hours) + Number(minutes)) * MINUTE;
  return Date.parse(written) + (sign === '-' ? offsetMs : -offsetMs);
}

export interface PeriodFlags {
  since?: string;
  until?: string;
}

/** From `since` up to, and not including, `until`. */
export interface Period {
  since?: number;
  until?: number;
}

export function parsePeriod(flags: PeriodFlags, now: number): Period {
  const [since, until] = (['since', 'until'] as const).map((name) => {
    const text = flags[name];
    const at = text === undefined ? undefined : parseInstant(text, now);
    if (text === undefined || at !== undefined) return at;
    throw new UserError(`--${name}: "${text}" is not a time, ${EXAMPLES}.`);
  });
  if (since === undefined || until === undefined || since < until) return { since, until };
  throw new UserError('--since must be earlier than --until, which is not itself included.');
}
