import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { describeError, LineFramer, MINUTE } from '@amba/common';
import { IDS_PER_JOB, JobError, type Compliance, type Job, type JobStatus } from '@amba/deletions';
import { HttpsProxyAgent } from 'https-proxy-agent';
import * as z from 'zod';
import type { XApi } from './api.ts';
import { XError } from './failures.ts';
import { HEADERS } from './transport.ts';

/** For an upload or a download, which are a few megabytes. */
export const TRANSFER_DEADLINE_MS = 5 * MINUTE;
/** Several times what X says of each tweet. */
const MAX_RESULT_BYTES = 1000 * IDS_PER_JOB;

const address = z.url({ protocol: /^https?$/ });
const created = z.object({
  data: z.object({ id: z.string().regex(/^\w+$/), upload_url: address, download_url: address }),
});
const shown = z.object({
  data: z
    .object({ status: z.enum(['created', 'in_progress', 'complete', 'failed', 'expired']) })
    .optional(),
});
const identity = z.object({ simulator: z.boolean().default(false) });

const X_ORIGINS = ['https://api.x.com', 'https://api.twitter.com'];

/** X's own API wants the token at a signed address too. A third party's storage must never see it. */
export function takesToken({ origin, pathname }: URL, apiOrigin: string): boolean {
  const isApi = origin === apiOrigin || [origin, apiOrigin].every((it) => X_ORIGINS.includes(it));
  return isApi && pathname.startsWith('/2/');
}

export class XCompliance implements Compliance {
  readonly address: string;

  constructor(private readonly api: XApi) {
    this.address = new URL(api.settings.apiUrl).origin;
  }

  /** Any other address may also be a gateway to X, so the simulator has to say what it is. */
  async isSimulator(): Promise<boolean> {
    if (/\.(x|twitter)\.com$/.test(this.address)) return false;
    try {
      return (await this.api.get(identity, 'simulator', {})).simulator;
    } catch (error) {
      const kind = error instanceof XError && error.kind;
      if (kind === 'invalid-request' || kind === 'forbidden') return false;
      throw error;
    }
  }

  async createJob(): Promise<Job> {
    try {
      const { data } = await this.api.call(created, (x) =>
        x.post('compliance/jobs', { type: 'tweets' }, { headers: { ...HEADERS } }),
      );
      return { id: data.id, uploadUrl: data.upload_url, downloadUrl: data.download_url };
    } catch (error) {
      const kind = error instanceof XError && error.kind;
      // The status 409, which on the stream means that there are no rules.
      if (kind === 'no-rules')
        throw new JobError('X is running another job of this app. Try again later');
      if (kind === 'invalid-request' || kind === 'forbidden') {
        // The usual advice for these is about the stream.
        (error as XError).advice =
          'X runs one compliance job at a time, and only on some plans. Try again in 15 minutes.';
      }
      throw error;
    }
  }

  async statusOf({ id }: Job): Promise<JobStatus> {
    const { data } = await this.api.get(shown, `compliance/jobs/${id}`, {});
    if (!data) throw new JobError(`X does not know the job ${id}`);
    return data.status;
  }

  async upload(job: Job, ids: readonly string[]): Promise<void> {
    await this.transfer('upload', job.uploadUrl, `${ids.join('\n')}\n`);
  }

  download(job: Job): Promise<Buffer[]> {
    return this.transfer('download', job.downloadUrl);
  }

  isPassing(error: unknown): boolean {
    return !(error instanceof XError) || error.kind !== 'invalid-request';
  }

  /** These addresses are signed, so no message shows them. */
  private async transfer(what: string, url: string, body?: string): Promise<Buffer[]> {
    const { proxyUrl, redact, token } = this.api.settings;
    const { protocol, host } = new URL(url);
    const name = `the ${what} at ${host}`;
    if (protocol !== 'https:' && this.address.startsWith('https:')) {
      throw new JobError(`${name} is not encrypted`);
    }
    const limits = [AbortSignal.timeout(TRANSFER_DEADLINE_MS), this.api.signal ?? []].flat();
    const signal = AbortSignal.any(limits);
    const request = (protocol === 'https:' ? httpsRequest : httpRequest)(url, {
      method: body === undefined ? 'GET' : 'PUT',
      headers: {
        ...HEADERS,
        ...(body !== undefined && { 'content-type': 'text/plain' }),
        ...(takesToken(new URL(url), this.address) && { authorization: `Bearer ${token}` }),
      },
      agent: proxyUrl ? new HttpsProxyAgent(proxyUrl, { signal }) : false,
      signal,
    });
    // An error after the response has begun also ends the response, which is where it is heard.
    request.on('error', () => undefined).end(body);
    try {
      const [response] = (await once(request, 'response')) as [IncomingMessage];
      const status = response.statusCode ?? 0;
      if (status >= 500 || status === 429) throw new Error(`HTTP ${status}`);
      const isDone = body === undefined ? status === 200 : status < 300;
      if (!isDone) throw new JobError(`${name} was refused (HTTP ${status})`);
      return await linesOf(response);
    } catch (error) {
      if (error instanceof JobError) throw error;
      // A timeout signal that nothing refers to could be collected before it fires.
      const cause = limits[0]!.aborted ? 'it took too long' : describeError(error);
      throw new XError('network', redact(`${name} failed: ${cause}`));
    } finally {
      request.destroy();
    }
  }
}

/** Rejects if the response ends before its promised length or its last chunk. */
async function linesOf(response: IncomingMessage): Promise<Buffer[]> {
  const framer = new LineFramer(Infinity);
  const lines: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    for (const line of framer.push(chunk)) if (line.length > 0) lines.push(line);
    if (bytes > MAX_RESULT_BYTES || lines.length > 10 * IDS_PER_JOB) {
      throw new JobError("X's answer is far longer than the question, so none of it was used");
    }
  }
  return [...lines, framer.flush()];
}
