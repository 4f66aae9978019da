import { hash } from 'node:crypto';
import { xSettings } from '@amba/config';
import type { Intake } from '@amba/ports';
import {
  append,
  Connection,
  document,
  noteCause,
  readCoveredUntil,
  readReceived,
  waitForRoom,
} from '@amba/redis';
import { runWorker } from '@amba/worker';
import { XApi, XRuleKeeper, XStream } from '@amba/x';
import { Fetcher } from './fetcher.ts';
import { IntakeQueue } from './intake-queue.ts';
import { handInSavedLines, savedLinesFolder, saveLines } from './saved-lines.ts';

await runWorker(async (worker) => {
  const { config, log, redis, signal } = worker;
  const { now } = redis;
  const { checkEvery } = config.monitor;
  const x = xSettings(config);
  const request = hash('sha256', JSON.stringify([x.token, x.apiUrl, x.fields])).slice(0, 12);
  const settings = {
    ...x,
    ...config.fetcher,
    budget: config.budget,
    checkEvery,
    redisTimeout: config.redis.timeout,
    request,
  };

  // Lines are large, and must not hold up the heartbeat's connection.
  const intake = new Connection(config).bind({ append, noteCause, readReceived, waitForRoom });
  const queue = new IntakeQueue({ ...intake, now, log }, settings);
  const leadership = worker.leadership('fetcher');
  const fetcher = new Fetcher(
    {
      source: new XStream(x, now, log),
      rules: new XRuleKeeper(new XApi(x, signal), log),
      storedPacing: document(redis, 'pacing'),
      beat: () => void worker.beat(),
      ...redis.bind({ readCoveredUntil }),
      queue,
      leadership,
      now,
      log,
    },
    settings,
  );
  worker.activity = () => fetcher.activity;

  const folder = savedLinesFolder(config.dataDir, x.apiUrl);
  const handingIn = worker.loop();
  async function handIn(saved: Intake): Promise<void> {
    await intake.waitForRoom(() => handingIn.expect(0), signal);
    signal.throwIfAborted();
    await intake.append(saved);
    handingIn.expect(0);
  }
  process.on('exit', () => saveLines(folder, worker.id, queue.heldLines, log));

  await Promise.all([
    worker.loop().repeat(checkEvery, 'cannot renew the lease', () => fetcher.keepLease()),
    fetcher.collect(worker.loop()).finally(() => queue.close()),
    queue.drain(worker.loop()),
    handingIn.repeat(5 * checkEvery, 'cannot hand in saved lines yet', async () => {
      if (leadership.held) await handInSavedLines(folder, handIn, log);
    }),
  ]);
  await leadership.release();
});
