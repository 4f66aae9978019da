import * as z from 'zod';
import { newRules } from './account.ts';
import { complianceFaultSchema, deleteSchema } from './compliance.ts';
import { applyFault, faultSchema } from './faults.ts';
import { accept, invalid, plainProblem, refuse, Refused } from './replies.ts';
import type { Simulation } from './simulation.ts';

export const rateSchema = z.number().min(0).max(20_000);

/** Carries out `POST /control/<action>`, and gives the body of the reply. */
export async function control(x: Simulation, action: string, body: unknown): Promise<unknown> {
  const field = <T>(name: string, schema: z.ZodType<T>): T =>
    accept(z.strictObject({ [name]: schema }), body)[name] as T;

  switch (action) {
    case 'rules': {
      const reply = x.account.add(field('rules', newRules), false);
      if ('errors' in (reply.body as object)) throw new Refused({ ...reply, status: 400 });
      return;
    }
    case 'rate':
      return x.stream.setRate(field('perSecond', rateSchema));
    case 'usage':
      return x.usage.set(field('tweets', z.int().min(0)));
    case 'post':
    case 'burst':
      if (x.account.rules.length === 0) refuse('no-rules');
      return x.stream[action](field('count', z.int().min(0).max(1_000_000)));
    case 'send': {
      const bytes = Buffer.from(field('base64', z.string()), 'base64');
      if (!(await x.stream.subscriber?.write(bytes))) invalid('base64', 'No stream is open.');
      return;
    }
    case 'fault':
      return applyFault(accept(faultSchema, body), x.stream, x.faults);
    case 'delete':
      return x.compliance.delete(accept(deleteSchema, body));
    case 'compliance-fault':
      x.compliance.fault = field('kind', complianceFaultSchema);
      return;
    case 'clear':
      x.compliance.fault = undefined;
      x.stream.ghostUntil = 0;
      return x.faults.clear();
    case 'stats':
      return x.stats();
    case 'tweets':
      return x.timeline.ledgerPage(field('from', z.int().min(0).default(0)));
    default:
      throw new Refused(plainProblem(404, 'Not Found'));
  }
}
