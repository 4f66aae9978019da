import type * as z from 'zod';

export interface Reply {
  readonly status: number;
  /** A string is sent as it is, and anything else as JSON. */
  readonly body: unknown;
}

/** Ends a request with an error reply. */
export class Refused extends Error {
  constructor(readonly reply: Reply) {
    super(`refused with ${reply.status}`);
  }
}

export function problemType(name: string, host = 'api.x.com'): string {
  return `https://${host}/2/problems/${name}`;
}

export function problem(status: number, title: string, name: string, rest: object): Reply {
  return { status, body: { title, type: problemType(name), ...rest } };
}

export function plainProblem(status: number, title: string): Reply {
  return { status, body: { title, type: 'about:blank', status, detail: title } };
}

function connectionProblem(status: number, issue: string, detail: string): Reply {
  const rest = { detail, connection_issue: issue };
  return problem(status, 'ConnectionException', 'streaming-connection', rest);
}

export type SimulatorRefusal = keyof typeof REFUSALS;
export const REFUSALS = {
  unauthorized: plainProblem(401, 'Unauthorized'),
  'credits-depleted': problem(402, 'Payment Required', 'credits-depleted', {
    detail: 'credits depleted',
    status: 402,
  }),
  'no-credits': problem(402, 'CreditsDepleted', 'credits', {
    detail: 'Your enrolled account [1] does not have any credits to fulfill this request.',
  }),
  forbidden: problem(403, 'Client Forbidden', 'client-forbidden', {
    detail: 'This app does not belong to a project with access to this endpoint.',
    client_id: '1',
    reason: 'client-not-enrolled',
    required_enrollment: 'Appropriate Level of API Access',
    registration_url: 'https://example.org/enrol',
  }),
  'no-rules': connectionProblem(
    409,
    'RuleConfigurationIssue',
    'You must define rules using the POST /2/tweets/search/stream/rules endpoint before connecting to filtered stream.',
  ),
  'too-many-connections': connectionProblem(
    429,
    'TooManyConnections',
    'This stream is currently at the maximum allowed connection limit.',
  ),
  'usage-capped': problem(429, 'UsageCapExceeded', 'usage-capped', {
    detail: 'Usage cap exceeded: Monthly product cap',
    account_id: 1,
    product_name: 'simulator',
    period: 'Monthly',
    scope: 'Product',
  }),
  'rate-limited': { status: 429, body: { errors: [{ code: 88, message: 'Rate limit exceeded' }] } },
  provisioning: connectionProblem(
    503,
    'ProvisioningSubscription',
    'Your subscription change is currently being provisioned, please try again in a minute.',
  ),
  'html-503': {
    status: 503,
    body: '<!doctype html><title>503</title><h1>Service Unavailable</h1>',
  },
};

export function refuse(name: SimulatorRefusal): never {
  throw new Refused(REFUSALS[name]);
}

export function invalid(parameter: string, message: string): never {
  const detail = 'One or more parameters to your request was invalid.';
  const errors = [{ parameters: { [parameter]: [] }, message }];
  throw new Refused(problem(400, 'Invalid Request', 'invalid-request', { detail, errors }));
}

/** The checked input, or X's 400 for the first thing wrong with it. */
export function accept<T>(schema: z.ZodType<T>, input: unknown): T {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  const issue = error.issues[0]!;
  const name = String((issue.code === 'unrecognized_keys' ? issue.keys : issue.path)[0] ?? '');
  return invalid(name, `Invalid [${name}]: ${issue.message}`);
}
