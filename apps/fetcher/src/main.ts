import { hash } from 'node:crypto';
import { redisName, xSettings } from '@amba/config';
import type { Intake } from '@amba/ports';
import { Connection, document, RedisRuleStore, store } from '@amba/redis';
import { runWorker } from '@amba/worker';
import { AccountRules, AddedRules, timeAtX, XApi, XRuleKeeper, XStream } from '@amba/x';
import { Fetcher } from './fetcher.ts';
import { IntakeQueue } from './intake-queue.ts';
import { handInSavedLines, savedLinesFolder, saveLines } from './saved-lines.ts';

await runWorker(async (worker) => {
  const { config, common, log, redis, signal } = worker;
  const { checkEvery } = config.monitor;
  const x = xSettings(config);
  const api = new XApi(x, signal);
  const request = hash('sha256', JSON.stringify([x.token, x.apiUrl, x.fields])).slice(0, 12);
  const limits = { ...config.fetcher, budget: config.budget, redisTimeout: config.redis.timeout };

  // Lines are large, and must not hold up the heartbeat's connection.
  const intake = store(new Connection(config));
  const queue = new IntakeQueue({ ...common, ...intake }, limits);
  const leadership = worker.leadership('fetcher');
  const added = new AddedRules(config.dataDir, redisName(config));
  const account = new AccountRules(api, new RedisRuleStore(redis, worker.id), added);
  const rules = new XRuleKeeper({ account, addGap: intake.addGap, log });
  const fetcher = new Fetcher(
    {
      ...common,
      source: new XStream(x, log),
      rules,
      queue,
      leadership,
      storedPacing: document(redis, 'pacing'),
      readCoverage: intake.readCoverage,
      sourceTime: timeAtX,
      endStreams: () => api.endStreams(),
      beat: () => void worker.beat(),
    },
    { ...x, ...limits, checkEvery, request },
  );
  worker.activity = () => ({
    ...fetcher.activity,
    rules: leadership.held ? rules.report : undefined,
  });

  const folder = savedLinesFolder(config.dataDir, x.apiUrl);
  const handingIn = worker.loop();
  async function handIn(saved: Intake): Promise<void> {
    await intake.waitForRoom(() => handingIn.expect(0), signal, 'missed');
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
  await leadership.lease.release();
});
