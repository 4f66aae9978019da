import { createServer } from 'node:net';
import { listenOnLoopback } from '@amba/servers';
import { expect, it, onTestFinished } from 'vitest';
import { withRedis } from './index.ts';

// A real Redis refuses only other machines; the compose tests try that.
it.each(['', '/2'])(
  'names protected mode, although the write fails first (%s)',
  async (database) => {
    const server = createServer((socket) => {
      socket.on('error', () => undefined);
      socket.write('-DENIED Redis is running in protected mode because it is enabled.\r\n');
      socket.destroy();
    });
    onTestFinished(() => server.close());
    const url = `redis://127.0.0.1:${await listenOnLoopback(server)}${database}`;
    const twoWrites = withRedis({ redis: { url, timeout: 5000 } }, (redis) =>
      Promise.allSettled([redis.syncClock(), redis.syncClock()]),
    );
    for (const { reason } of await twoWrites) expect(reason.message).toContain('requirepass');
  },
);
