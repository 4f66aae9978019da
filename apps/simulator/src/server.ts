import { describeError, MINUTE } from '@amba/common';
import type { SimulatorEndpoint } from '@amba/testing';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { control } from './control.ts';
import { RateLimit } from './rate-limit.ts';
import { invalid, plainProblem, refuse, Refused, type Reply } from './replies.ts';
import type { Simulation } from './simulation.ts';

interface Call {
  readonly query: Record<string, string>;
  readonly response: ServerResponse;
}

interface Route {
  readonly endpoint?: SimulatorEndpoint;
  readonly limit: RateLimit;
  /** Gives nothing when it keeps the response open. */
  readonly answer: (call: Call) => Reply | void | Promise<Reply>;
}

const STREAM = '/2/tweets/search/stream';
const MAX_BODY_BYTES = 64 * 2 ** 20;

const ok = (body: unknown): Reply => ({ status: 200, body });

function routesOf(x: Simulation): Record<string, Route> {
  const route = (
    endpoint: Route['endpoint'],
    perWindow: number,
    answer: Route['answer'],
  ): Route => ({
    endpoint,
    limit: new RateLimit(perWindow, 15 * MINUTE * x.options.timeScale),
    answer,
  });
  const terminate = route(undefined, 25, () => {
    const results = x.stream.terminate() ? [{ uuid: crypto.randomUUID(), success: true }] : [];
    return ok({ data: { successful_kills: results.length, failed_kills: 0, results } });
  });
  return {
    [`GET ${STREAM}`]: route('stream', 50, (call) => x.stream.connect(call.query, call.response)),
    [`GET ${STREAM}/rules`]: route('rules', 450, ({ query }) => ok(x.account.list(query))),
    [`GET ${STREAM}/rules/counts`]: route('rules', 450, () => ok(x.account.counts())),
    [`POST ${STREAM}/rules`]: route('rules', 100, async ({ query, response }) =>
      x.account.change(query, await readJson(response.req)),
    ),
    'GET /2/tweets/search/recent': route('search', 450, ({ query }) => ok(x.search(query))),
    'GET /2/usage/tweets': route('usage', 50, ({ query }) => ok(x.usage.report(query, Date.now()))),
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
    const reply = await dispatch(pathname, { query, response }).catch(toReply);
    if (reply) send(response, reply);
    if (attempt && response.headersSent) attempt.status = response.statusCode;
  }

  async function dispatch(path: string, call: Call): Promise<Reply | void> {
    const request = call.response.req;
    if (request.headers.authorization !== `Bearer ${x.options.token}`) refuse('unauthorized');
    if (request.method === 'POST' && path.startsWith('/control/')) {
      return ok(await control(x, path.slice('/control/'.length), await readJson(request)));
    }
    const route = routes[`${request.method} ${path}`];
    return route ? follow(x, route, call) : plainProblem(404, 'Not Found');
  }

  const server = createServer((request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  // Long enough that a client never picks an idle socket just as it is closed here.
  server.keepAliveTimeout = 10 * MINUTE;
  return server;
}

function follow(x: Simulation, route: Route, call: Call): ReturnType<Route['answer']> {
  const fault = route.endpoint && x.faults.standing.get(route.endpoint);
  const allowed = route.limit.take(Date.now());
  for (const [name, value] of Object.entries(route.limit.headers(fault === 'rate-limited'))) {
    call.response.setHeader(name, value);
  }
  if (!allowed) refuse('rate-limited');
  if (fault === 'hang-before-headers') return;
  if (fault === 'close-after-200') return ok('');
  return fault ? refuse(fault) : route.answer(call);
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

function send(response: ServerResponse, { status, body, contentType }: Reply): void {
  response.writeHead(status, { 'content-type': contentType ?? 'application/json; charset=utf-8' });
  response.end(typeof body === 'string' ? body : JSON.stringify(body ?? null));
}
