import type { ServerResponse } from 'node:http';
import type { Writable } from 'node:stream';
import { constants, createGzip } from 'node:zlib';
import type { Selection } from './fields.ts';

const MAX_UNREAD_BYTES = 32 * 2 ** 20;

/** One accepted stream. X counts it as the account's connection until either side closes it. */
export class Subscriber {
  /** False once it is closed, or hangs. */
  flowing = true;
  private readonly output: Writable;
  private readonly unfinished = new Set<(written: boolean) => void>();

  constructor(
    private readonly response: ServerResponse,
    readonly selection: Selection,
    keepAliveMs: number,
    gzip: boolean,
  ) {
    response.setHeader('content-type', 'application/json; charset=utf-8');
    if (gzip) response.setHeader('content-encoding', 'gzip');
    response.flushHeaders();
    this.output = gzip ? createGzip({ flush: constants.Z_SYNC_FLUSH }) : response;
    if (gzip) this.output.pipe(response);

    const keepAlive = setInterval(() => void this.write(Buffer.from('\r\n')), keepAliveMs);
    response.once('close', () => {
      this.flowing = false;
      clearInterval(keepAlive);
      for (const settle of this.unfinished) settle(false);
    });
  }

  /** Says whether all the bytes were written. A caller that waits for this is never too fast. */
  write(bytes: Buffer): Promise<boolean> {
    if (this.output.writableLength > MAX_UNREAD_BYTES) this.reset();
    if (!this.flowing) return Promise.resolve(false);
    return new Promise((settle) => {
      this.unfinished.add(settle);
      this.output.write(bytes, (error) => {
        this.unfinished.delete(settle);
        // A write that the socket's end cut short can come back without an error.
        settle(!error && !this.response.req.socket.destroyed);
      });
    });
  }

  /** Writes the last bytes, if any, and then stays open and silent. */
  hang(last?: Buffer): void {
    if (last) void this.write(last);
    this.flowing = false;
  }

  /** Writes the last bytes and closes the socket in the middle of the response. */
  cut(last: Buffer): void {
    void this.write(last).then(() => this.response.req.socket.end());
    this.flowing = false;
  }

  close(): void {
    this.flowing = false;
    this.output.end();
  }

  reset(): void {
    this.flowing = false;
    this.response.req.socket.resetAndDestroy();
  }
}
