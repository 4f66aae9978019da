import type { Activity } from '@amba/health';
import { declareOutputs, readServerInfo } from '@amba/redis';
import type { Worker } from '@amba/worker';
import { Relay } from './relay.ts';
import { affordableWindow } from './repeat-window.ts';

/** Runs one relay for each output, and keeps Redis told which outputs there are. */
export async function runParser(worker: Worker): Promise<void> {
  const { config, redis } = worker;
  const relays = Object.entries(config.outputs).map(
    ([name, output]) => new Relay(worker, name, output),
  );
  worker.activity = () => activityOf(relays);

  const { retireOutputsAfter, repeatWindow } = config.parser;
  let inTouchSince = performance.now();
  async function tend(): Promise<void> {
    try {
      // After an outage every output looks abandoned, until the other parsers have had their say.
      const mayRetire = performance.now() - inTouchSince > retireOutputsAfter;
      await declareOutputs(redis, Object.keys(config.outputs), mayRetire ? retireOutputsAfter : 0);
    } catch (error) {
      inTouchSince = performance.now();
      throw error;
    }
    const { limitBytes } = await readServerInfo(redis);
    const window = affordableWindow(repeatWindow, limitBytes, relays.length);
    for (const relay of relays) relay.repeatWindow = window;
  }

  const tendEveryMs = Math.min(5 * config.monitor.checkEvery, retireOutputsAfter / 3);
  await Promise.all([
    worker.loop().repeat(tendEveryMs, 'cannot declare the outputs', tend),
    ...relays.map((relay) => relay.run()),
  ]);
}

function activityOf(relays: Relay[]): Activity {
  const waiting = relays.some(({ report }) => report.failure);
  return {
    state: waiting ? 'waiting' : relays.some(({ busy }) => busy) ? 'working' : 'idle',
    outputs: Object.fromEntries(relays.map(({ name, report }) => [name, report])),
  };
}
