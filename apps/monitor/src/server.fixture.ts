import { parseConfig } from '@amba/config';
import { onTestFinished, vi, type Mock } from 'vitest';
import { serve } from './server.ts';
import { NOW } from './view.fixture.ts';
import type { View } from './view.ts';

export interface TestServer {
  /** The test may change what the monitor sees, and its clock. */
  monitor: { view: View | Promise<View>; now: number };
  log: { info: Mock<(fields: { url?: string }) => void>; warn: Mock };
  url: () => Promise<string>;
  stop: () => Promise<void>;
}

/** Runs the real server for the length of one test, on a view that the test makes up. */
export function testServer(view: View, variables: Record<string, string> = {}): TestServer {
  const config = parseConfig({
    variables: { MONITOR_PORT: '0', ...variables },
    settings: { monitor: { checkEvery: '20ms' } },
    origin: 'test',
    baseDir: '.',
  });
  const monitor: TestServer['monitor'] = { view, now: NOW };
  const log: TestServer['log'] = { info: vi.fn(), warn: vi.fn() };
  const stopper = new AbortController();
  const ports = {
    view: async () => monitor.view,
    now: () => monitor.now,
    explain: String,
    log: { ...log, debug: vi.fn(), error: vi.fn() },
  };
  const served = serve(ports, config.monitor, stopper.signal);
  const stop = async (): Promise<void> => {
    stopper.abort();
    await served;
  };
  onTestFinished(stop);
  const url = (): Promise<string> => vi.waitUntil(() => log.info.mock.lastCall?.[0].url, 10_000);
  return { monitor, log, url, stop };
}
