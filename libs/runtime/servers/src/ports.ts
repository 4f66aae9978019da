import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** Makes a server listen on loopback, on any free port by default, and returns the port. */
export async function listenOnLoopback(server: Server, port = 0): Promise<number> {
  await once(server.listen(port, LOOPBACK), 'listening');
  return (server.address() as AddressInfo).port;
}

/** The preferred loopback port if it is free, otherwise any free one. */
export async function freePort(preferred?: number): Promise<number> {
  const probe = createServer((socket) => socket.destroy());
  const port = await listenOnLoopback(probe, preferred).catch(() => listenOnLoopback(probe));
  await once(probe.close(), 'close');
  return port;
}
