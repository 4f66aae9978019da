import type { WorkerRecord } from './heartbeat.ts';
import type { Policy } from './policy.ts';
import type { Problem } from './problem.ts';
import type { Verdict } from './workers.ts';

/** Workers that run with different settings. For a short while that is how a change rolls out. */
export function agreementProblems(verdicts: Verdict[], policy: Policy): Problem[] {
  const records = verdicts
    .filter(({ health, record }) => health !== 'lost' && record.settings)
    .map(({ record }) => record);
  const quarrels = records
    .flatMap((one, at) => records.slice(at + 1).map((other) => ({ one, other })))
    .map(({ one, other }) => ({ one, other, sections: differences(one, other) }))
    .filter(({ sections }) => sections.length > 0);
  // Two of one role share their work, so what becomes of a tweet depends on which one gets it.
  const withinRole = quarrels.find(({ one, other }) => one.role === other.role);
  const quarrel = withinRole ?? quarrels[0];
  if (!quarrel) return [];
  const { one, other, sections } = quarrel;
  return [
    {
      key: withinRole ? `disagreement:${one.role}` : 'disagreement',
      level: withinRole ? 'alarm' : 'warning',
      title: 'Workers run with different settings',
      detail: `${one.id} on ${one.host} and ${other.id} on ${other.host} differ in: ${sections.join(', ')}.`,
      remedy: 'Give every worker the same settings file, and run "amba-twitter restart --all".',
      graceMs: policy.disconnectedAfter,
    },
  ];
}

function differences(one: WorkerRecord, other: WorkerRecord): string[] {
  const [ours, theirs] = [one.settings?.sections ?? {}, other.settings?.sections ?? {}];
  const names = Object.keys({ ...ours, ...theirs }).filter((name) => ours[name] !== theirs[name]);
  const otherFlags = one.role === other.role && one.settings?.flags !== other.settings?.flags;
  return otherFlags ? [...names, 'the flags of "up"'] : names;
}
