import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { listenOnLoopback, LOOPBACK } from '@amba/servers';

export interface TestProxy {
  readonly port: number;
  /** Resets every connection, and each new one. */
  readonly cut: () => void;
  /** Keeps connections open and accepts new ones, but passes nothing, not even a close. */
  readonly blackHole: () => void;
  /** Passes requests, and swallows the replies. */
  readonly dropReplies: () => void;
  /**
   * Passes new connections again. One that lost bytes stays silent for good, as when a router has
   * forgotten it: resuming would corrupt it, and closing it would excuse a client with no timeout.
   */
  readonly heal: () => void;
  readonly stop: () => Promise<void>;
}

type Mode = 'open' | 'cut' | 'black-hole' | 'drop-replies';

/**
 * A TCP proxy on loopback that fails on demand. The target may be a function, asked at each
 * connection, for a server that has to know the proxy's port before it starts.
 */
export async function startProxy(targetPort: number | (() => number)): Promise<TestProxy> {
  let mode: Mode = 'open';
  const sockets = new Set<Socket>();

  function forward(from: Socket, to: Socket, swallows: () => boolean): void {
    let lostBytes = false;
    const passes = (): boolean => !(lostBytes ||= swallows());
    sockets.add(from);
    from.on('data', (chunk) => {
      if (passes() && !to.destroyed && !to.write(chunk)) from.pause();
    });
    to.on('drain', () => from.resume()).on('close', () => from.resume());
    from.on('end', () => passes() && to.end());
    from.on('error', () => passes() && to.destroy());
    from.on('close', () => sockets.delete(from));
  }

  const options = { noDelay: true, allowHalfOpen: true };
  const server = createServer(options, (client) => {
    if (mode === 'cut') return void client.resetAndDestroy();
    const port = typeof targetPort === 'number' ? targetPort : targetPort();
    const target = connect({ ...options, host: LOOPBACK, port });
    forward(client, target, () => mode === 'black-hole');
    forward(target, client, () => mode === 'black-hole' || mode === 'drop-replies');
  });

  function cut(): void {
    mode = 'cut';
    // A socket that is still opening or already closing cannot be reset.
    for (const socket of sockets) {
      if (socket.readyState === 'open') socket.resetAndDestroy();
      else socket.destroy();
    }
  }

  return {
    port: await listenOnLoopback(server),
    cut,
    blackHole: () => void (mode = 'black-hole'),
    dropReplies: () => void (mode = 'drop-replies'),
    heal: () => void (mode = 'open'),
    async stop() {
      cut();
      await once(server.close(), 'close');
    },
  };
}
