import { once } from 'node:events';
import { get } from 'node:http';
import { connect, Server } from 'node:net';
import { text } from 'node:stream/consumers';
import { until } from '@amba/testing';
import { expect, test, vi } from 'vitest';
import { testServer } from './server.fixture.ts';
import { blindView, NOW, troubledView, viewWith } from './view.fixture.ts';

async function statusFor(url, host) {
  const [response] = await once(get(url, { headers: { host } }), 'response');
  await text(response);
  return response.statusCode;
}

test('serves the view with its age', async () => {
  const server = testServer(troubledView());
  server.monitor.now += 1500;
  const response = await fetch(`${await server.url()}status.json?again=1`);
  expect(await response.json()).toEqual({ ...troubledView(), ageMs: 1500, stale: false });
});

test.each([
  ['healthy', viewWith(), 200, 'ok\n'],
  ['in trouble', troubledView(), 503, 'The output events cannot deliver\nThere are dead letters\n'],
  ['without Redis', blindView(), 503, 'Redis is not answering\n'],
  ['stale', viewWith({ at: NOW - 60_000 }), 503, 'The monitor has not looked for 60 s\n'],
  ['starting', viewWith({ at: 0, healthy: false }), 503, 'The monitor has not looked yet\n'],
])('/healthz when %s', async (_, view, status, body) => {
  const response = await fetch(`${await testServer(view).url()}healthz`);
  expect([response.status, await response.text()]).toEqual([status, body]);
});

test.each([
  ['GET', '', 200, 'text/html'],
  ['HEAD', '', 200, 'text/html'],
  ['GET', 'metrics', 200, 'text/plain; version=0.0.4'],
  ['GET', 'constructor', 404, 'text/plain'],
  ['POST', 'status.json', 405, 'text/plain'],
])('%s /%s gives %i', async (method, path, status, type) => {
  const response = await fetch((await testServer(viewWith()).url()) + path, { method });
  expect(response.status).toBe(status);
  expect(response.headers.get('content-type')).toContain(type);
  expect(response.headers.get('content-security-policy')).toContain("default-src 'none'");
  expect((await response.text()) === '').toBe(method === 'HEAD');
});

test.each([
  ['localhost:9000', 200],
  ['LOCALHOST', 200],
  ['status.localhost', 200],
  ['127.0.0.2:8787', 200],
  ['[::1]:8787', 200],
  ['example.org', 403],
  ['localhost.example.org', 403],
  ['127.0.0.1.example.org:8787', 403],
  ['192.0.2.1', 403],
])('on loopback, the Host %s gives %i', async (host, status) => {
  expect(await statusFor(await testServer(viewWith()).url(), host)).toBe(status);
});

test('bound to every address, it answers to any name', async () => {
  const url = await testServer(viewWith(), { MONITOR_HOST: '0.0.0.0' }).url();
  expect(await statusFor(url.replace('0.0.0.0', '127.0.0.1'), 'monitor:8787')).toBe(200);
});

test('a view that fails gives a 500, and the server goes on', async () => {
  const server = testServer(viewWith());
  const url = `${await server.url()}healthz`;
  server.monitor.view = { then: (_, reject) => reject(new Error('broken')) };
  expect((await fetch(url)).status).toBe(500);
  server.monitor.view = viewWith();
  expect((await fetch(url)).status).toBe(200);
});

test('waits for a port in use, says so once, and takes it over', async () => {
  const first = testServer(viewWith());
  const url = await first.url();
  const second = testServer(blindView(), { MONITOR_PORT: new URL(url).port });
  const listen = vi.spyOn(Server.prototype, 'listen');
  await until(() => listen.mock.calls.length > 3);
  listen.mockRestore();
  await first.stop();
  expect(await second.url()).toBe(url);
  expect((await fetch(`${url}healthz`)).status).toBe(503);
  expect(second.log.warn).toHaveBeenCalledOnce();
  expect(second.log.info).toHaveBeenCalledOnce();
});

test('stops while it waits for a port', async () => {
  const { port } = new URL(await testServer(viewWith()).url());
  const second = testServer(viewWith(), { MONITOR_PORT: port });
  await until(() => second.log.warn.mock.lastCall);
  await second.stop();
  expect(second.log.info).not.toHaveBeenCalled();
});

test('stopping cuts a request that is still open', async () => {
  const server = testServer(viewWith());
  const socket = connect(Number(new URL(await server.url()).port), '127.0.0.1');
  const asked = new Promise((resolve) => (server.monitor.view = { then: () => resolve(true) }));
  socket.write('GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n');
  await asked;
  await server.stop();
  expect(await text(socket)).toBe('');
});
