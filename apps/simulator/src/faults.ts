import type { SimulatorEndpoint, SimulatorFault, SimulatorRefusal } from '@amba/testing';
import * as z from 'zod';
import { problemType, REFUSALS } from './replies.ts';
import type { Stream } from './stream.ts';

export const faultSchema: z.ZodType<SimulatorFault> = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.enum(['hang', 'reset', 'close', 'cut-line']) }),
  z.strictObject({
    kind: z.literal('disconnect'),
    type: z.enum(['OperationalDisconnect', 'UpstreamOperationalDisconnect']).optional(),
    host: z.enum(['api.x.com', 'api.twitter.com']).optional(),
  }),
  z.strictObject({ kind: z.literal('ghost'), durationMs: z.number().min(0) }),
  z.strictObject({ kind: z.enum(['hang-before-headers', 'close-after-200']) }),
  z.strictObject({
    kind: z.literal('refuse'),
    error: z.enum(Object.keys(REFUSALS) as SimulatorRefusal[]),
    endpoint: z.enum(['stream', 'rules', 'search', 'usage']).optional(),
  }),
]);

export type StandingFault = SimulatorRefusal | 'hang-before-headers' | 'close-after-200';

export class Faults {
  /** What new requests meet, by endpoint. */
  readonly standing = new Map<SimulatorEndpoint, StandingFault>();

  constructor(private readonly stream: Stream) {}

  /** False when the fault needs an open connection and there is none. */
  apply(fault: SimulatorFault): boolean {
    const { connection } = this.stream;
    switch (fault.kind) {
      case 'refuse':
        this.standing.set(fault.endpoint ?? 'stream', fault.error);
        return true;
      case 'hang-before-headers':
      case 'close-after-200':
        this.standing.set('stream', fault.kind);
        return true;
      case 'ghost':
        this.stream.terminate();
        this.stream.ghostUntil = Date.now() + fault.durationMs;
        return true;
      case 'hang':
        connection?.hang();
        break;
      case 'reset':
        connection?.reset();
        break;
      case 'close':
        connection?.close();
        break;
      case 'cut-line':
        if (connection) this.stream.cutLine(connection);
        break;
      case 'disconnect':
        connection?.hang(disconnectNotice(fault.type, fault.host));
    }
    return connection !== undefined;
  }

  /** A connection that hangs stays so, as a dead socket would. */
  clear(): void {
    this.standing.clear();
    this.stream.ghostUntil = 0;
  }
}

function disconnectNotice(type = 'OperationalDisconnect', host?: string): Buffer {
  const notice = {
    title: 'operational-disconnect',
    disconnect_type: type,
    detail: 'This stream has been disconnected for operational reasons.',
    type: problemType('operational-disconnect', host),
  };
  return Buffer.from(`${JSON.stringify({ errors: [notice] })}\r\n`);
}
