import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { duration, isLoopback, sleep } from '@amba/common';
import type { Config } from '@amba/config';
import type { CommonPorts } from '@amba/worker';
import type { DatedView, View } from './view.ts';

export interface ServerPorts extends CommonPorts {
  view(): Promise<View>;
}

interface Reply {
  status?: number;
  type?: string;
  body: string;
}

const PAGE_TYPES = new Map([
  ['index.html', 'text/html'],
  ['main.js', 'text/javascript'],
  ['style.css', 'text/css'],
  ['icon.svg', 'image/svg+xml'],
]);

const HEADERS = {
  'Cache-Control': 'no-store',
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
    "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};

/** Serves the page, the metrics and the health check until the worker stops. */
export async function serve(
  ports: ServerPorts,
  settings: Config['monitor'],
  signal: AbortSignal,
): Promise<void> {
  async function view(): Promise<DatedView> {
    const latest = await ports.view();
    const ageMs = Math.max(0, ports.now() - latest.at);
    return { ...latest, ageMs, stale: ageMs > settings.checkEvery + settings.stallAfter };
  }
  const server = createServer((request, response) => {
    void answer(request, server, view)
      .catch((error: unknown): Reply => ({ status: 500, body: `${ports.explain(error)}\n` }))
      .then(({ status = 200, type = 'text/plain; charset=utf-8', body }) => {
        const content = { 'Content-Type': type, 'Content-Length': Buffer.byteLength(body) };
        response.writeHead(status, { ...HEADERS, ...content, Allow: 'GET, HEAD' }).end(body);
      });
  });
  // A port that is taken must not stop the monitor from restarting workers and sending alerts.
  const { host, port, checkEvery } = settings;
  for (let attempt = 1; !signal.aborted; attempt++) {
    try {
      await once(server.listen(port, host), 'listening');
      const bound = (server.address() as AddressInfo).port;
      ports.log.info(
        { url: `http://${isIPv6(host) ? `[${host}]` : host}:${bound}/` },
        'status page',
      );
      if (!signal.aborted) await once(signal, 'abort');
    } catch (error) {
      const cause = (error as Error).message;
      if (attempt === 1)
        ports.log.warn({ cause }, 'cannot serve the status page; will keep trying');
      await sleep(checkEvery, signal);
    }
  }
  server.close();
  server.closeAllConnections();
}

async function answer(
  request: IncomingMessage,
  server: Server,
  view: () => Promise<DatedView>,
): Promise<Reply> {
  const { method, url = '', headers } = request;
  // Otherwise a web site could point its own name at 127.0.0.1 and read all this from a browser.
  if (isLoopback((server.address() as AddressInfo).address) && !namesLoopback(headers.host)) {
    return { status: 403, body: 'The Host header must be localhost or a loopback address.\n' };
  }
  if (method !== 'GET' && method !== 'HEAD') return { status: 405, body: 'This is read-only.\n' };
  const name = url.replace(/^\/|\?.*/g, '') || 'index.html';
  if (name === 'status.json')
    return { type: 'application/json', body: JSON.stringify(await view()) };
  if (name === 'healthz') return health(await view());
  if (name === 'metrics') {
    const { METRICS_TYPE, metricsOf } = await import('./metrics.ts');
    return { type: METRICS_TYPE, body: await metricsOf(await view()) };
  }
  const type = PAGE_TYPES.get(name);
  if (!type) return { status: 404, body: 'Try /, /status.json, /metrics or /healthz.\n' };
  const { default: files } = await import('virtual:page-files');
  return { type: `${type}; charset=utf-8`, body: files[name]! };
}

function namesLoopback(header = ''): boolean {
  return isLoopback(header.replace(/:\d*$/, '').replace(/^([\w-]+\.)+(?=localhost)/i, ''));
}

function health({ at, ageMs, stale, healthy, problems }: DatedView): Reply {
  if (healthy && !stale) return { body: 'ok\n' };
  const late = `The monitor has not looked ${at ? `for ${duration(ageMs)}` : 'yet'}`;
  const lines = [...(stale ? [late] : []), ...problems.map(({ title }) => title)];
  return { status: 503, body: `${lines.join('\n')}\n` };
}
