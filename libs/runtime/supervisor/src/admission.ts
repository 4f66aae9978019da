import type { Member } from '@amba/redis';

export interface Applicant extends Member {
  /** It has no settings file, and that is on purpose. */
  declinesFile: boolean;
}

export type Admission =
  | { verdict: 'admit' }
  /** `rival`: it runs in the same folder with other settings, unless it has only just died. */
  | { verdict: 'no-file' | 'other-pipeline' | 'rival'; member: Member };

const same = (a: string[], b: string[]): boolean => a.toSorted().join() === b.toSorted().join();
const overlap = (a: string[], b: string[]): boolean => a.some((item) => b.includes(item));

/**
 * Whether a supervisor belongs to the pipeline in this Redis. A data folder that has been part of
 * it may change anything. One that has not must bring the same pipeline's settings, or its name.
 * `members` has the latest first, and `running` are those of them whose workers beat.
 */
export function judgeApplicant(me: Applicant, members: Member[], running: Member[]): Admission {
  const [latest] = members;
  if (!latest) return { verdict: 'admit' };
  const own = members.find((member) => isSameFolder(me, member, running));
  const reference = own ?? latest;
  if (reference.hasFile && !me.hasFile && !me.declinesFile) {
    return { verdict: 'no-file', member: reference };
  }
  const rival = running.find((member) => isSameFolder(me, member, running) && clashes(me, member));
  if (rival) return { verdict: 'rival', member: rival };
  return own || belongs(me, members)
    ? { verdict: 'admit' }
    : { verdict: 'other-pipeline', member: latest };
}

function isSameFolder(me: Member, member: Member, running: Member[]): boolean {
  const sameId = me.folderId !== undefined && me.folderId === member.folderId;
  if (me.dataDir === member.dataDir) return sameId || me.host === member.host;
  // Under another path it was moved, unless the original is still in use.
  return sameId && !running.some(({ dataDir }) => dataDir === member.dataDir);
}

/** An edited file is a change on its way. Another file or other flags are a second pipeline. */
function clashes(me: Applicant, member: Member): boolean {
  if (me.invocation === member.invocation) return false;
  return me.roles.some((role) => {
    const part = role === 'parser' ? 'outputs' : 'rules';
    return member.roles.includes(role) && !same(me[part], member[part]);
  });
}

function belongs(me: Member, members: Member[]): boolean {
  if (me.named && members.some(({ pipeline }) => pipeline === me.pipeline)) return true;
  if (me.named && members.some(({ named }) => named)) return false;
  const tokens = members.flatMap(({ token }) => token ?? []);
  const knownToken = !me.token || tokens.length === 0 || tokens.includes(me.token);
  return members.some((member) => {
    // A new container in place of an old one has the same path, and may bring a change.
    const replaces = me.dataDir === member.dataDir && overlap(me.ruleTags, member.ruleTags);
    const sameRules = same(me.rules, member.rules);
    return replaces
      ? sameRules || overlap(me.outputs, member.outputs)
      : knownToken && sameRules && overlap(me.outputs, member.outputs);
  });
}
