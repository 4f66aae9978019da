import { describeError, UserError } from '@amba/common';
import { keepSettingsCopy, NO_SETTINGS, type Config, type SettingsSource } from '@amba/config';
import type { Role, WorkerRecord } from '@amba/health';
import { readMembers, readSnapshot, saveMember, type Connection, type Member } from '@amba/redis';
import type { Logger } from '@amba/worker';
import { judgeApplicant, type Admission, type Applicant } from './admission.ts';
import { applicantOf, settingsOf } from './digests.ts';

/** A supervisor that has not beaten for this many times `checkEvery` is not running. */
const MISSED_CHECKS = 2;

const ON_PURPOSE = `To run without one on purpose, start once with AMBA_CONFIG=${NO_SETTINGS}.`;

/** Says what is amiss with settings that the workers can run with all the same. */
export function sourceProblem({ kind, file }: SettingsSource): string | undefined {
  if (kind !== 'copy') return undefined;
  return `The settings file ${file?.path} is missing or empty, so its last copy is used. ${ON_PURPOSE}`;
}

/** A supervisor's place in the pipeline that its Redis holds. */
export class Membership {
  private me: Applicant;
  private admitted = false;
  private firstLookAt: number | undefined;
  private unsaved = true;
  private renewAt = 0;

  constructor(
    private readonly roles: Role[],
    private config: Config,
    private readonly redis: Connection,
    private readonly log: Logger,
  ) {
    this.me = applicantOf(roles, config);
  }

  /** False while it is too early to tell. Throws a `UserError` if the workers must not run here. */
  async join(): Promise<boolean> {
    const [members, { workers, at }] = await Promise.all([
      readMembers(this.redis),
      readSnapshot(this.redis),
    ]);
    const firstLookAt = (this.firstLookAt ??= at);
    const beatingSince = (since: number): Member[] =>
      members.filter(({ key }) =>
        workers.some(({ settings, beatAt }) => settings?.member === key && beatAt > since),
      );
    const recently = at - MISSED_CHECKS * this.config.monitor.checkEvery;
    const admission = judgeApplicant(this.me, members, beatingSince(recently));
    if (admission.verdict !== 'admit') {
      // Workers that were killed just now look as if they ran. Only a new beat proves it.
      const proven = judgeApplicant(this.me, members, beatingSince(firstLookAt));
      if (proven.verdict === 'admit') return false;
      throw new UserError(refusalOf(proven));
    }
    this.admitted = await this.save(members);
    if (this.admitted) this.keepCopy();
    return this.admitted;
  }

  /** Takes the settings that a worker is about to start with. Throws if their file has vanished. */
  change(config: Config): void {
    if (this.me.hasFile && config.source.kind === 'absent') {
      throw new UserError(`The settings file is missing or empty. ${ON_PURPOSE}`);
    }
    const before = JSON.stringify(this.me);
    this.config = config;
    this.me = applicantOf(this.roles, config);
    if (JSON.stringify(this.me) !== before) [this.unsaved, this.renewAt] = [true, 0];
    if (this.admitted) this.keepCopy();
  }

  settingsOf(role: Role): WorkerRecord['settings'] {
    return settingsOf(role, this.me.key, this.config.source);
  }

  /** Call regularly. It records a change, and joins again if Redis has lost its data. */
  async renew(): Promise<void> {
    if (performance.now() < this.renewAt) return;
    this.renewAt = performance.now() + 5 * this.config.monitor.checkEvery;
    const members = await readMembers(this.redis);
    const isMember = members.some(({ key }) => key === this.me.key);
    if (isMember ? this.unsaved : judgeApplicant(this.me, members, []).verdict === 'admit') {
      await this.save(members);
    }
  }

  private async save(members: Member[]): Promise<boolean> {
    const { declinesFile, ...member } = this.me;
    // It may be in the wrong folder, and must not shut out the workers that are not.
    const bare = !member.hasFile && !declinesFile && !member.roles.includes('fetcher');
    if (bare && members.length === 0) return true;
    const [latest = member] = members;
    const pipeline = member.named ? member.pipeline : latest.pipeline;
    const { me } = this;
    const saved = await saveMember(this.redis, { ...member, pipeline }, members);
    if (saved && me === this.me) this.unsaved = false;
    return saved;
  }

  private keepCopy(): void {
    try {
      keepSettingsCopy(this.config.dataDir, this.config.source);
    } catch (error) {
      this.log.warn({ cause: describeError(error) }, 'cannot keep a copy of the settings');
    }
  }
}

function refusalOf({ verdict, member }: Exclude<Admission, { verdict: 'admit' }>): string {
  const where = `on ${member.host} with the data folder ${member.dataDir}`;
  const ownDatabase =
    'Each pipeline needs a database of its own: end REDIS_URL with another number, such as /1.';
  switch (verdict) {
    case 'no-file':
      return `There is no amba-twitter.yaml in ${process.cwd()}, or it is empty, but the pipeline in this Redis database runs with a settings file, ${where}.
Start in that file's folder, or name it in AMBA_CONFIG. ${ON_PURPOSE}
If this is another pipeline: ${ownDatabase}`;
    case 'rival':
      return `Another pipeline is running in this Redis database, from this folder but with other flags or another settings file.
To change the configuration, stop that one first. ${ownDatabase}`;
    case 'other-pipeline':
      return `This Redis database belongs to another pipeline, with other rules, outputs or another token. It last started ${where}.
${ownDatabase}
If this is that same pipeline, with new settings in a new place, set AMBA_PIPELINE=${member.pipeline}.`;
  }
}
