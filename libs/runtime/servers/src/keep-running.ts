import { describeError, SECOND, sleep } from '@amba/common';
import type { Logger } from '@amba/worker';
import type { LocalServer } from './server.ts';

const RESTART_PAUSE_MS = 2 * SECOND;

/** Starts a server, and starts it again on the same port whenever it dies, until it is stopped. */
export async function keepRunning<Server extends LocalServer>(
  start: (options: { port?: number; signal: AbortSignal }) => Promise<Server>,
  startup: { port?: number; signal: AbortSignal },
  log: Logger,
): Promise<Server> {
  const first = await start(startup);
  const stopping = new AbortController();
  const { signal } = stopping;
  let current = first;

  async function revive(): Promise<void> {
    for (await current.exited; !signal.aborted; await current.exited) {
      log.error({ log: current.logFile }, 'a local server died; starting it again');
      try {
        current = await start({ port: first.port, signal });
        // The workers know only the first port.
        if (current.port !== first.port || signal.aborted) await current.stop();
      } catch (error) {
        if (!signal.aborted) log.error({ cause: describeError(error) }, 'it did not start');
      }
      await sleep(RESTART_PAUSE_MS, signal);
    }
  }
  const reviving = revive();
  return {
    ...first,
    async stop() {
      stopping.abort();
      await Promise.all([current.stop(), reviving]);
    },
  };
}
