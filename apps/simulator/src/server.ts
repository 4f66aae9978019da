import { describeError, MINUTE } from '@amba/common';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { control } from './control.ts';
import type { Endpoint } from './faults.ts';
import { invalid, plainProblem, refuse, Refused, type Reply } from './replies.ts';
import { search } from './search.ts';
import type { Simulation } from './simulation.ts';

/** Gives nothing when it keeps the response open. */
type Handler = (query: unknown, response: ServerResponse) => Reply | void | Promise<Reply>;

const STREAM = '/2/tweets/search/stream';
const JOBS = '/2/compliance/jobs';
const MAX_BODY_BYTES = 64 * 2 ** 20;

const ok = (body: unknown): Reply => ({ status: 200, body });

/** Puts X's rate limit and the endpoint's standing fault in front of a handler. */
function guarded(x: Simulation, limit: number, handler: Handler, endpoint?: Endpoint): Handler {
  let [used, resetAt] = [0, 0];
  return (query, response) => {
    const fault = endpoint && x.faults.get(endpoint);
    // A window opens with its first request, as X's do.
    if (Date.now() >= resetAt)
      [used, resetAt] = [0, Date.now() + 15 * MINUTE * x.options.timeScale];
    used++;
    const remaining = fault === 'rate-limited' ? 0 : Math.max(0, limit - used);
    response.setHeader('x-rate-limit-limit', limit);
    response.setHeader('x-rate-limit-remaining', remaining);
    response.setHeader('x-rate-limit-reset', Math.ceil(resetAt / 1000));
    if (used > limit) refuse('rate-limited');
    if (fault === 'hang-before-headers') return;
    if (fault === 'close-after-200') return ok('');
    return fault ? refuse(fault) : handler(query, response);
  };
}

function routesOf(x: Simulation): Record<string, Handler> {
  const { account, stream, usage } = x;
  const changeRules: Handler = async (query, { req }) => account.change(query, await readJson(req));
  const createJob: Handler = async (query, { req }) =>
    ok(x.compliance.create(query, await readJson(req), req.headers.host));
  const showJob: Handler = (query, { req }) =>
    ok(x.compliance.show(query, req.url!.slice(JOBS.length + 1).split('?')[0]!, req.headers.host));
  const terminate = guarded(x, 25, () => {
    const results = stream.terminate() ? [{ uuid: crypto.randomUUID(), success: true }] : [];
    return ok({ data: { successful_kills: results.length, failed_kills: 0, results } });
  });
  return {
    [`GET ${STREAM}`]: guarded(x, 50, stream.connect.bind(stream), 'stream'),
    [`GET ${STREAM}/rules`]: guarded(x, 450, (query) => ok(account.list(query)), 'rules'),
    [`GET ${STREAM}/rules/counts`]: guarded(x, 450, () => ok(account.counts()), 'rules'),
    [`POST ${STREAM}/rules`]: guarded(x, 100, changeRules, 'rules'),
    'GET /2/tweets/search/recent': guarded(x, 450, (query) => ok(search(x, query)), 'search'),
    'GET /2/usage/tweets': guarded(x, 50, (query) => ok(usage.report(query)), 'usage'),
    [`POST ${JOBS}`]: guarded(x, 150, createJob, 'compliance'),
    [`GET ${JOBS}/:id`]: guarded(x, 150, showJob, 'compliance'),
    // Not X's. It keeps a check for deletions from asking the simulator about real tweets.
    'GET /2/simulator': () => ok({ simulator: true }),
    'DELETE /2/connections/filtered_stream': terminate,
    'DELETE /2/connections/all': terminate,
  };
}

export function simulatorServer(x: Simulation): Server {
  const routes = routesOf(x);

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(`http://simulator${request.url}`);
    const query = Object.fromEntries(searchParams);
    const attempt = pathname === STREAM ? x.recordAttempt(query, response) : undefined;
    const reply = await dispatch(pathname, query, response).catch(toReply);
    if (reply) send(response, reply);
    if (attempt && response.headersSent) attempt.status = response.statusCode;
  }

  async function dispatch(
    path: string,
    query: object,
    response: ServerResponse,
  ): Promise<Reply | void> {
    const request = response.req;
    if (path.startsWith('/storage/')) return x.compliance.storage(path, query, response);
    if (request.headers.authorization !== `Bearer ${x.options.token}`) refuse('unauthorized');
    if (request.method === 'POST' && path.startsWith('/control/')) {
      return ok(await control(x, path.slice('/control/'.length), await readJson(request)));
    }
    const route = path.startsWith(`${JOBS}/`) ? `${JOBS}/:id` : path;
    const handler = routes[`${request.method} ${route}`];
    return handler ? handler(query, response) : plainProblem(404, 'Not Found');
  }

  const server = createServer((request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  // Long enough that a client never picks an idle socket just as it is closed here.
  server.keepAliveTimeout = 10 * MINUTE;
  return server;
}

async function readJson(request: IncomingMessage): Promise<unknown> {
  if (Number(request.headers['content-length']) > MAX_BODY_BYTES) {
    throw new Refused(plainProblem(413, 'Content Too Large'));
  }
  try {
    return JSON.parse((await text(request)) || '{}');
  } catch (error) {
    return invalid('body', describeError(error));
  }
}

function toReply(error: unknown): Reply {
  return error instanceof Refused ? error.reply : plainProblem(500, describeError(error));
}

function send(response: ServerResponse, { status, body }: Reply): void {
  const text = typeof body === 'string' ? body : JSON.stringify(body ?? null);
  const type = text.startsWith('<') ? 'text/html' : 'application/json; charset=utf-8';
  response.writeHead(status, { 'content-type': type }).end(text);
}
