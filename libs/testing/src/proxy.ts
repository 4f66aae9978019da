import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { sleep } from '@amba/common';
import { listenOnLoopback, LOOPBACK } from '@amba/servers';

export interface TestProxy {
  readonly port: number;
  /** Resets every connection, and each new one. */
  readonly cut: () => void;
  /** Keeps connections open and accepts new ones, but passes nothing, not even a close. */
  readonly blackHole: () => void;
  /** Passes requests, and swallows the replies. */
  readonly dropReplies: () => void;
  /** Passes everything this much later in each direction, even if its sender has given up. */
  readonly delay: (delayMs: number) => void;
  /**
   * Passes new connections again. One that lost bytes stays silent for good, as when a router has
   * forgotten it: resuming would corrupt it, and closing it would excuse a client with no timeout.
   */
  readonly heal: () => void;
  readonly stop: () => Promise<void>;
}

/** Sees each chunk of one connection before it is passed on, so a fault can start at that very chunk. */
export type Tap = (chunk: Buffer, direction: 'request' | 'reply') => void;

type Mode = 'open' | 'cut' | 'black-hole' | 'drop-replies';

/**
 * A TCP proxy on loopback that fails on demand. The target may be a function, asked at each
 * connection, for a server that has to know the proxy's port before it starts.
 */
export async function startProxy(
  targetPort: number | (() => number),
  newTap?: () => Tap,
): Promise<TestProxy> {
  let mode: Mode = 'open';
  let delayMs = 0;
  const sockets = new Set<Socket>();

  /** Runs steps after the delay, and never one before an earlier one. */
  function delayLine(): (step: () => void) => void {
    let last: Promise<void> | undefined;
    return (step) => {
      if (delayMs === 0 && !last) return step();
      const turn = Promise.all([last, sleep(delayMs)]).then(() => {
        if (last === turn) last = undefined;
        step();
      });
      last = turn;
    };
  }

  function forward(from: Socket, to: Socket, direction: 'request' | 'reply', tap?: Tap): void {
    let lostBytes = false;
    const inTurn = delayLine();
    const pass = (step: () => void): void => {
      lostBytes ||= mode === 'black-hole' || (mode === 'drop-replies' && direction === 'reply');
      if (!lostBytes) inTurn(step);
    };
    sockets.add(from);
    from.on('data', (chunk: Buffer) => {
      if (!lostBytes) tap?.(chunk, direction);
      pass(() => to.destroyed || to.write(chunk) || from.pause());
    });
    to.on('drain', () => from.resume()).on('close', () => from.resume());
    from.on('end', () => pass(() => to.end()));
    from.on('error', () => pass(() => to.destroy()));
    from.on('close', () => sockets.delete(from));
  }

  const options = { noDelay: true, allowHalfOpen: true };
  const server = createServer(options, (client) => {
    if (mode === 'cut') return void client.resetAndDestroy();
    const port = typeof targetPort === 'number' ? targetPort : targetPort();
    const target = connect({ ...options, host: LOOPBACK, port });
    const tap = newTap?.();
    forward(client, target, 'request', tap);
    forward(target, client, 'reply', tap);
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
    delay: (byMs) => void (delayMs = byMs),
    heal() {
      mode = 'open';
      delayMs = 0;
    },
    async stop() {
      cut();
      await once(server.close(), 'close');
    },
  };
}
