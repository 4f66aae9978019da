import { channelsOf, ping, send } from '@amba/alerts';
import { xSettings } from '@amba/config';
import { Connection, document, gapStore, store } from '@amba/redis';
import { runWorker } from '@amba/worker';
import { timeAtX, XApi } from '@amba/x';
import { Alerting, type AlertState } from './alerting.ts';
import { collectionKeeper } from './collection-ports.ts';
import { DeletionKeeper } from './deletions.ts';
import { keepFillingGaps } from './gap-filling.ts';
import { LossCheck } from './loss-check.ts';
import { MemoryFile } from './memory-file.ts';
import { keepPinging } from './ping.ts';
import { serve } from './server.ts';
import { UsageReader } from './usage.ts';
import type { View } from './view.ts';
import { Watch, type Memo } from './watch.ts';

await runWorker(async (worker) => {
  const { config, common, log, redis, signal } = worker;
  const { alerts, monitor } = config;
  const memo = (worker.memo ?? {}) as Memo;
  const api = config.x.token ? new XApi(xSettings(config), signal) : undefined;
  const channels = channelsOf(alerts);
  if (!channels[0]) log.warn('alerts go to this log only: set SMTP_URL or ALERT_WEBHOOK_URL');

  const sending = {
    channels,
    send: send.bind(null, alerts),
    stored: document<AlertState>(redis, 'alerts'),
  };
  const alerting = new Alerting({ ...common, ...sending }, monitor, memo.alerts);
  const leadership = worker.leadership('monitor');
  const leaveMemo = (memo: Memo): void => worker.tellSupervisor({ memo });
  const file = new MemoryFile(config, log);
  const checking = { ...common, store: store(redis), save: file.save, sourceTime: timeAtX };
  const lossCheck = new LossCheck(checking, memo.memory ?? file.read());
  const watching = { ...common, store: store(redis), leadership, alerting, lossCheck, leaveMemo };
  const watch = new Watch(watching, config);
  const leader = { ...common, leading: () => watch.leading };
  const usage =
    api && new UsageReader({ ...leader, api, stored: document(redis, 'usage') }, config);
  const collection = collectionKeeper(config, new Connection(config));
  const deletions = DeletionKeeper.of(config, log);
  worker.activity = () => ({
    ...watch.activity,
    usageProblem: usage?.problem,
    disk: collection?.disk,
    deletions: deletions?.problems,
  });

  async function view(): Promise<View> {
    const { open, closed } = alerting.state.incidents;
    const samples = watch.latest.status
      ? await store(redis)
          .readSamples()
          .catch(() => [])
      : [];
    return { ...watch.latest, incidents: [...open.toReversed(), ...closed], samples };
  }

  // Pages of search results are large, and must not hold up the heartbeat's connection.
  const gaps = gapStore(new Connection(config), worker.id, timeAtX);
  const filling = { ...leader, ...store(redis), store: gaps, searcher: api };
  const pinging = { ping: () => ping(alerts.pingUrl ?? ''), well: () => watch.well };
  await Promise.all([
    watch.keepLooking(worker.loop()),
    ...channels.map((to) => alerting.keepSending(worker.loop(), to, () => watch.mayAlert)),
    alerts.pingUrl && keepPinging(worker.loop(), pinging, monitor),
    keepFillingGaps(worker.loop(), filling, config),
    api && lossCheck.keepCorrecting(worker.loop(), () => api.usage(), monitor.checkEvery),
    usage?.keepReading(worker.loop()),
    collection?.run(() => worker.loop()),
    deletions?.run(() => worker.loop()),
    serve({ ...common, view }, monitor, signal),
  ]);
  await watch.stop();
});
