import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { DAY, MINUTE, SECOND } from '@amba/common';
import * as z from 'zod';
import { listOf } from './fields.ts';
import { accept, invalid, problemType, type Reply } from './replies.ts';
import { snowflake } from './tweet.ts';

const POST_ID = /^\d{1,19}$/;

const fieldsQuery = z.strictObject({
  'compliance_job.fields': listOf(`created_at download_expires_at download_url id name resumable
    status type upload_expires_at upload_url`),
});
const newJob = z.strictObject({
  type: z.enum(['tweets', 'users']),
  name: z.string().max(64).optional(),
  resumable: z.literal(false, 'is not simulated').optional(),
});

export const deleteSchema = z.strictObject({
  ids: z.array(z.string().regex(POST_ID)),
  reason: z
    .enum(['deleted', 'bounced', 'protected', 'suspended', 'deactivated', 'scrub_geo'])
    .default('deleted'),
});

export type ComplianceFault = z.output<typeof complianceFaultSchema>;
export const complianceFaultSchema = z.enum([
  'job-failed',
  'job-stuck',
  'upload-refused',
  'download-refused',
  'download-cut',
  'half-line',
  'html',
  'unasked-id',
  'unknown-reason',
]);

export interface ComplianceStats {
  jobs: number;
  /** The ids of the latest upload. */
  uploaded: string[];
  /** Requests to an upload or download address that had an Authorization header. */
  tokenLeaks: number;
}

interface Job extends z.output<typeof newJob> {
  id: string;
  createdAt: number;
  signature: string;
  upload?: { at: number; failed: boolean; events: object[] };
}

const storageError = (status: number, code: string): Reply => ({
  status,
  body: `<?xml version='1.0'?><Error><Code>${code}</Code></Error>`,
});

/** X's batch compliance jobs, and the third party's storage that their signed addresses lead to. */
export class Compliance {
  fault?: ComplianceFault;
  readonly stats: ComplianceStats = { jobs: 0, uploaded: [], tokenLeaks: 0 };
  private readonly jobs = new Map<string, Job>();
  private readonly deleted = new Map<string, { reason: string; redacted_at?: string }>();

  constructor(private readonly timeScale: number) {}

  delete({ ids, reason }: z.output<typeof deleteSchema>): void {
    // X says that not every event has a time.
    const redacted_at = reason === 'deleted' ? new Date().toISOString() : undefined;
    for (const id of ids) this.deleted.set(id, { reason, redacted_at });
  }

  create(query: unknown, body: unknown, host?: string): object {
    accept(fieldsQuery, query);
    const asked = accept(newJob, body);
    const isOpen = (job: Job): boolean => ['created', 'in_progress'].includes(this.statusOf(job));
    if ([...this.jobs.values()].some((job) => job.type === asked.type && isOpen(job))) {
      invalid('type', 'Only one job of a type can be open at a time.');
    }
    const id = snowflake(Date.now(), this.stats.jobs++);
    const job = { ...asked, id, createdAt: Date.now(), signature: randomUUID() };
    this.jobs.set(id, job);
    return { data: this.describe(job, host) };
  }

  show(query: unknown, id: string, host?: string): object {
    accept(fieldsQuery, query);
    if (!POST_ID.test(id)) invalid('id', 'The id must have 1 to 19 digits.');
    const job = this.jobs.get(id);
    if (job) return { data: this.describe(job, host) };
    const type = problemType('resource-not-found');
    return { errors: [{ title: 'Not Found Error', type, resource_id: id }] };
  }

  /** Serves `/storage/<job>/submission` and `/storage/<job>/delivery`. */
  async storage(path: string, query: object, response: ServerResponse): Promise<Reply | void> {
    const { req: request } = response;
    if (request.headers.authorization) {
      this.stats.tokenLeaks++;
      return storageError(401, 'AuthenticationRequired');
    }
    const [, , id = '', part] = path.split('/');
    const job = this.jobs.get(id);
    if (job && 'signature' in query && query.signature === job.signature) {
      if (part === 'submission' && request.method === 'PUT') return this.upload(job, request);
      if (part === 'delivery' && request.method === 'GET') return this.download(job, response);
    }
    return storageError(403, 'SignatureDoesNotMatch');
  }

  private async upload(job: Job, request: IncomingMessage): Promise<Reply> {
    // The content type is part of what is signed.
    if (request.headers['content-type'] !== 'text/plain' || this.fault === 'upload-refused') {
      return storageError(403, 'SignatureDoesNotMatch');
    }
    if (Date.now() > this.after(job, 15 * MINUTE)) return storageError(400, 'ExpiredToken');
    const ids = (await text(request)).split(/\r?\n/).filter(Boolean);
    const events = ids.flatMap((id) => {
      const event = job.type === 'tweets' && this.deleted.get(id);
      return event ? { id, action: 'delete', ...event } : [];
    });
    const failed = this.fault === 'job-failed' || !ids.every((id) => POST_ID.test(id));
    job.upload = { at: Date.now(), failed, events };
    this.stats.uploaded = ids;
    return { status: 200, body: '' };
  }

  private download(job: Job, response: ServerResponse): Reply | void {
    const { fault } = this;
    if (Date.now() > this.after(job, 7 * DAY)) return storageError(400, 'ExpiredToken');
    if (this.statusOf(job) !== 'complete') return storageError(404, 'NoSuchKey');
    if (fault === 'download-refused') return storageError(503, 'ServiceUnavailable');
    if (fault === 'html') return { status: 200, body: '<!doctype html><h1>Sign in</h1>' };
    const events = job.upload!.events.map((event) =>
      fault === 'unknown-reason' ? { ...event, reason: 'relabelled' } : event,
    );
    if (fault === 'unasked-id') events.push({ id: '20', action: 'delete', reason: 'deleted' });
    const lines = events.map((event) => `${JSON.stringify(event)}\n`).join('');
    if (fault !== 'download-cut') {
      return { status: 200, body: fault === 'half-line' ? `${lines}{"id":"1` : lines };
    }
    // Cut between two lines, so that only the promised length gives it away.
    response.writeHead(200, { 'content-length': lines.length + 100 }).flushHeaders();
    response.write(lines, () => response.destroy());
  }

  private statusOf(job: Job): string {
    const { upload } = job;
    if (!upload) return Date.now() > this.after(job, 15 * MINUTE) ? 'expired' : 'created';
    const isDue = Date.now() - upload.at >= 2 * SECOND * this.timeScale;
    if (!isDue || this.fault === 'job-stuck') return 'in_progress';
    return upload.failed ? 'failed' : 'complete';
  }

  private after({ createdAt }: Job, durationMs: number): number {
    return createdAt + durationMs * this.timeScale;
  }

  private describe(job: Job, host?: string): object {
    const { id, type, name, signature } = job;
    const time = (durationMs: number): string =>
      new Date(this.after(job, durationMs)).toISOString();
    return {
      ...{ id, type, name, resumable: false, status: this.statusOf(job), created_at: time(0) },
      upload_url: `http://${host}/storage/${id}/submission?signature=${signature}`,
      upload_expires_at: time(15 * MINUTE),
      download_url: `http://${host}/storage/${id}/delivery?signature=${signature}`,
      download_expires_at: time(7 * DAY),
    };
  }
}
