import { DAY, MINUTE, SECOND } from '@amba/common';
import { JobError, readAnswer } from './answer.ts';
import type { Deletion } from './deletion.ts';

/** Few enough to hold in memory. X runs one job at a time, so more take turns. */
export const IDS_PER_JOB = 200_000;
const DELETIONS_AT_ONCE = 200;
/** The longest wait between two questions about a job. X allows 150 in 15 minutes. */
const LONGEST_POLL_MS = MINUTE / 2;

export interface Job {
  readonly id: string;
  readonly uploadUrl: string;
  readonly downloadUrl: string;
}

export type JobStatus = 'created' | 'in_progress' | 'complete' | 'failed' | 'expired';

/** X's batch compliance endpoints. */
export interface Compliance {
  /** Where they are. A job means nothing anywhere else. */
  readonly address: string;
  isSimulator(): Promise<boolean>;
  createJob(): Promise<Job>;
  upload(job: Job, ids: readonly string[]): Promise<void>;
  statusOf(job: Job): Promise<JobStatus>;
  /** The lines of the whole result. Rejects if it is cut. */
  download(job: Job): Promise<Buffer[]>;
  /** Whether the same call may work later. */
  isPassing(error: unknown): boolean;
}

/** Which tweets a check is about. */
export interface Scope {
  readonly imported: boolean;
  /** Only the simulator's tweets, or only all others. */
  readonly synthetic: boolean;
}

export interface Changes {
  /** Tweets that left the collection. */
  removed: number;
  /** Tweets that lost an embedded tweet or a place. */
  changed: number;
}

/** One pass over the collection's ids, in the order of their text. */
export interface Check extends Scope, Changes {
  readonly address: string;
  readonly startedAt: number;
  finishedAt?: number;
  /** Every id up to this one is dealt with. */
  after: string;
  /** Tweets may have been removed whose bytes are not wiped yet. */
  needsWipe?: boolean;
  job?: Job & { readonly createdAt: number };
  asked: number;
  /** Ids of the other kind than `synthetic` says. */
  skipped: number;
  /** Ids that X named with a documented reason, and with another. */
  reported: number;
  unknown: number;
}

export interface IdPage {
  readonly ids: string[];
  readonly skipped: number;
  /** The last id that was looked at. Absent at the end. */
  readonly last?: string;
}

/** How far a list of deletions is carried out: `done` of them, and the next up to a position. */
export interface Applied extends Changes {
  readonly done: number;
  readonly position?: number;
}

/** The collection, as a check uses it. Each call is short, and durable on return. */
export interface CheckStore {
  readCheck(): Promise<Check | undefined>;
  /** `question` replaces what the open job has asked. */
  saveCheck(check: Check, question?: IdPage): Promise<void>;
  readQuestion(): Promise<IdPage>;
  idsAfter(id: string, scope: Scope): Promise<IdPage>;
  applyDeletions(deletions: Deletion[], position?: number): Promise<Applied>;
  /** Wipes what removed tweets have left behind. */
  wipe(): Promise<void>;
}

export interface CheckPorts {
  readonly x: Compliance;
  readonly store: CheckStore;
  now(): number;
  /** Called before every step. It throws to stop the check, which a later run takes up again. */
  pause(durationMs: number): Promise<void>;
  onJob?(ids: number): void;
}

export interface CheckOptions {
  readonly imported: boolean;
  readonly timeScale: number;
  readonly idsPerJob?: number;
}

/** Asks X about every id, and removes what it names. It goes on with an unfinished check of its kind. */
export async function runCheck(ports: CheckPorts, options: CheckOptions): Promise<Check> {
  const { x, store } = ports;
  const check = await begin(ports, options.imported);
  for (;;) {
    const question = check.job
      ? await store.readQuestion()
      : await nextQuestion(ports, check, options.idsPerJob ?? IDS_PER_JOB);
    if (question.ids.length > 0) {
      if (!check.job) {
        await ports.pause(0);
        check.job = { ...(await x.createJob()), createdAt: ports.now() };
        await store.saveCheck(check, question);
      }
      ports.onJob?.(question.ids.length);
      await finishJob(ports, check, question, options.timeScale);
    }
    check.job = undefined;
    check.asked += question.ids.length;
    check.skipped += question.skipped;
    if (question.last === undefined) break;
    check.after = question.last;
    await store.saveCheck(check);
  }
  // No id sorts after this, so a failure to wipe repeats no job.
  check.after = '~';
  await store.saveCheck(check);
  if (check.needsWipe) await store.wipe();
  check.needsWipe = false;
  check.finishedAt = ports.now();
  await store.saveCheck(check);
  return check;
}

async function begin(ports: CheckPorts, imported: boolean): Promise<Check> {
  const { x, store } = ports;
  const last = await store.readCheck();
  if (last?.needsWipe) {
    // Now, since whatever stopped that check may go on stopping it.
    await store.wipe();
    last.needsWipe = false;
    await store.saveCheck(last, last.job && (await store.readQuestion()));
  }
  const kind = { address: x.address, imported, synthetic: await x.isSimulator() };
  const isSameKind = Object.entries(kind).every(
    ([key, value]) => last?.[key as keyof Check] === value,
  );
  if (last && last.finishedAt === undefined && isSameKind) return last;
  const counts = { asked: 0, skipped: 0, reported: 0, unknown: 0, removed: 0, changed: 0 };
  return { ...kind, ...counts, startedAt: ports.now(), after: '' };
}

async function nextQuestion(ports: CheckPorts, check: Check, most: number): Promise<IdPage> {
  const ids: string[] = [];
  let skipped = 0;
  let last: string | undefined = check.after;
  while (last !== undefined && ids.length < most) {
    await ports.pause(0);
    const page: IdPage = await ports.store.idsAfter(last, check);
    ids.push(...page.ids);
    skipped += page.skipped;
    last = page.last;
  }
  return { ids, skipped, last };
}

async function finishJob(
  ports: CheckPorts,
  check: Check,
  question: IdPage,
  timeScale: number,
): Promise<void> {
  const { ids } = question;
  const { x, store } = ports;
  const answer = await resultOf(ports, check.job!, ids, timeScale)
    .then((lines) => readAnswer(lines, new Set(ids)))
    .catch(async (error: unknown) => {
      // The next run then asks about the same ids in a new job.
      if (error instanceof JobError || !x.isPassing(error)) {
        await store.saveCheck({ ...check, job: undefined });
      }
      throw error;
    });
  const { deletions, unknown } = answer;
  check.needsWipe ||= deletions.length > 0;
  await store.saveCheck(check, question);
  let position: number | undefined;
  for (let done = 0; done < deletions.length;) {
    // The parsers' turn at the write lock.
    await ports.pause(20);
    const some = deletions.slice(done, done + DELETIONS_AT_ONCE);
    const applied = await store.applyDeletions(some, position);
    done += applied.done;
    position = applied.position;
    check.removed += applied.removed;
    check.changed += applied.changed;
  }
  check.reported += deletions.length;
  check.unknown += unknown;
}

async function resultOf(
  ports: CheckPorts,
  job: NonNullable<Check['job']>,
  ids: string[],
  timeScale: number,
): Promise<Buffer[]> {
  const { x } = ports;
  let uploaded = false;
  for (let waitMs = 0; ; waitMs = Math.min(2 * waitMs || SECOND, LONGEST_POLL_MS)) {
    await ports.pause(waitMs * timeScale);
    const status = await x.statusOf(job);
    await ports.pause(0);
    if (status === 'complete') return x.download(job);
    if (status === 'failed' || status === 'expired') {
      throw new JobError(`X reports the job ${job.id} as ${status}`);
    }
    if (ports.now() - job.createdAt > DAY) {
      throw new JobError(`X has not finished the job ${job.id} within a day`);
    }
    if (status === 'created' && !uploaded) await x.upload(job, ids);
    uploaded = true;
  }
}
