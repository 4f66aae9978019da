import { SourceError, type FailureKind, type Trouble } from '@amba/ports';

const RETRYING = 'The fetcher tries again by itself.';

/** Every way to be without X's stream. `blocking` ones do not pass by retrying. */
const FAILURES = {
  closed: { cause: 'the connection to X was closed', remedy: RETRYING },
  silence: { cause: 'X sent nothing, not even a keep-alive', remedy: RETRYING },
  disconnect: { cause: 'X announced a disconnection', remedy: RETRYING },
  suspended: { cause: 'the fetcher stood still', remedy: RETRYING },
  network: {
    cause: 'X cannot be reached',
    remedy: "Check this machine's network, DNS and HTTPS_PROXY. The fetcher keeps trying.",
  },
  server: { cause: 'X has a server error', remedy: RETRYING },
  provisioning: { cause: 'X is still applying a change of subscription', remedy: RETRYING },
  'rate-limit': {
    cause: "X's rate limit is reached",
    remedy: 'The fetcher waits for the limit to reset. Check that nothing else uses this token.',
  },
  'connection-limit': {
    cause: 'X already counts an open stream for this app',
    remedy:
      'Stop any other program that uses this token. If there is none, X is counting a dead ' +
      'connection: wait, or end it with "amba-twitter disconnect".',
  },
  'usage-cap': {
    blocking: true,
    cause: "the account's monthly cap of tweets is used up",
    remedy: 'Raise the cap with X, or wait for its reset. Collection then resumes by itself.',
  },
  credits: {
    blocking: true,
    cause: "the account's credits are used up",
    remedy:
      "Buy credits or raise the spending limit in X's developer console. Collection then resumes by itself.",
  },
  unauthorized: {
    blocking: true,
    cause: 'X does not accept the bearer token',
    remedy: 'Put a valid token in TWITTER_BEARER_TOKEN and run "amba-twitter restart --all".',
  },
  forbidden: {
    blocking: true,
    cause: 'the app may not use this part of the API',
    remedy:
      "In X's developer console, attach the app to a project whose plan includes the filtered stream.",
  },
  'no-rules': {
    blocking: true,
    cause: 'the account has no usable stream rules',
    remedy:
      'Run "amba-twitter rules apply --preset publishers" to track scholarly papers, or list ' +
      'your own under "rules" in amba-twitter.yaml and run "amba-twitter rules apply".',
  },
  'invalid-request': {
    blocking: true,
    cause: 'X refused the request as invalid',
    remedy:
      'Correct "fields" in amba-twitter.yaml, or TWITTER_API_URL, and run "amba-twitter restart --all".',
  },
} satisfies Record<FailureKind, { cause: string; remedy: string; blocking?: true }>;

/** X refused, or could not be heard. It carries words only: the library's errors hold the token. */
export class XError extends SourceError {
  constructor(
    readonly kind: FailureKind,
    detail = '',
    readonly resetAt?: number,
    /** The query parameters that X found fault with. */
    readonly parameters: string[] = [],
  ) {
    super(FAILURES[kind].cause + (detail && ` (${detail.slice(0, 300)})`));
    if (this.trouble.blocking) this.advice = this.trouble.remedy;
  }

  get trouble(): Trouble {
    const failure = FAILURES[this.kind];
    const { kind, message } = this;
    return { kind, blocking: 'blocking' in failure, cause: message, remedy: failure.remedy };
  }
}

/** The members of X's error objects that tell one refusal from another. */
interface Problem {
  title?: string;
  detail?: string;
  message?: string;
  type?: string;
  connection_issue?: string;
  disconnect_type?: string;
  parameters?: object;
  errors?: Problem[];
}

const CONNECTION_ISSUES = new Map<string | undefined, FailureKind>([
  ['TooManyConnections', 'connection-limit'],
  ['ProvisioningSubscription', 'provisioning'],
  ['RuleConfigurationIssue', 'no-rules'],
  ['RulesInvalidIssue', 'no-rules'],
]);

const STATUSES: Record<number, FailureKind> = {
  400: 'invalid-request',
  401: 'unauthorized',
  402: 'credits',
  403: 'forbidden',
  404: 'invalid-request',
  409: 'no-rules',
  420: 'rate-limit',
  429: 'rate-limit',
};

/** The body and each error that it lists. Any other JSON, or HTML, gives nothing. */
function problemsIn(body: unknown): Problem[] {
  if (!(body instanceof Object)) return [];
  const { errors } = body as Problem;
  return [body, ...(Array.isArray(errors) ? errors : [])].filter((item) => item instanceof Object);
}

function kindOf({ title, type, connection_issue }: Problem): FailureKind | undefined {
  // Types exist under two hosts, so only their last segment is compared.
  const name = String(type).split('/').at(-1);
  if (title === 'UsageCapExceeded' || name === 'usage-capped') return 'usage-cap';
  if (name === 'credits' || name === 'credits-depleted') return 'credits';
  if (title === 'operational-disconnect' || name === 'operational-disconnect') return 'disconnect';
  const unnamed = title === 'ConnectionException' ? 'server' : undefined;
  return CONNECTION_ISSUES.get(connection_issue) ?? unnamed;
}

function wordsOf(problems: Problem[]): string[] {
  const words = problems.map((item) => item.disconnect_type ?? item.message ?? item.detail);
  return words.filter((text) => typeof text === 'string').reverse();
}

/** Sorts an HTTP refusal by its body first, since one status stands for very different causes. */
export function refusal(status: number, body: unknown, resetAt?: number): XError {
  const problems = problemsIn(body);
  const named = problems.map(kindOf).find((kind) => kind && kind !== 'server');
  const kind = named ?? STATUSES[status] ?? 'server';
  const detail = [`HTTP ${status}`, ...wordsOf(problems)].join(': ');
  const parameters = problems.flatMap((problem) => Object.keys(problem.parameters ?? {}));
  return new XError(kind, detail, kind === 'rate-limit' ? resetAt : undefined, parameters);
}

/** The failure that a message without a tweet announces inside an open stream, if any. */
export function announcedFailure(message: unknown): XError | undefined {
  const problems = problemsIn(message);
  const kind = problems.map(kindOf).find(Boolean);
  return kind && new XError(kind, wordsOf(problems).join(': '));
}
