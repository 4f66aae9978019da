import * as z from 'zod';
import { problemType, REFUSALS, type SimulatorRefusal } from './replies.ts';
import type { Stream } from './stream.ts';

const endpoint = z.enum(['stream', 'rules', 'search', 'usage', 'compliance']);
export type Endpoint = z.output<typeof endpoint>;

export type SimulatorFault = z.output<typeof faultSchema>;
export const faultSchema = z.discriminatedUnion('kind', [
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
    endpoint: endpoint.optional(),
  }),
]);

/** What new requests meet, by endpoint. */
export type StandingFaults = Map<
  Endpoint,
  SimulatorRefusal | 'hang-before-headers' | 'close-after-200'
>;

/** False when the fault needs an open connection and there is none. */
export function applyFault(
  fault: SimulatorFault,
  stream: Stream,
  standing: StandingFaults,
): boolean {
  switch (fault.kind) {
    case 'refuse':
      standing.set(fault.endpoint ?? 'stream', fault.error);
      return true;
    case 'hang-before-headers':
    case 'close-after-200':
      standing.set('stream', fault.kind);
      return true;
    case 'ghost':
      stream.terminate();
      stream.ghostUntil = Date.now() + fault.durationMs;
      return true;
    case 'cut-line':
      stream.cutLine();
      break;
    case 'disconnect':
      stream.subscriber?.hang(disconnectNotice(fault.type, fault.host));
      break;
    default:
      stream.subscriber?.[fault.kind]();
  }
  return stream.subscriber !== undefined;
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
