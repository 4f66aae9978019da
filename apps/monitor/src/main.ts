import { channelsOf, ping, send } from '@amba/alerts';
import { xSettings } from '@amba/config';
import type { Sample } from '@amba/health';
import {
  addGap,
  addSample,
  Connection,
  document,
  forgetWorkers,
  gapStore,
  observe,
  orderRestart,
  readNewGaps,
  readSamples,
} from '@amba/redis';
import { runWorker } from '@amba/worker';
import { XApi } from '@amba/x';
import { Alerting } from './alerting.ts';
import { keepFillingGaps } from './gap-filling.ts';
import { keepPinging } from './ping.ts';
import { serve } from './server.ts';
import { UsageReader } from './usage.ts';
import type { View } from './view.ts';
import { Watch, type Memo } from './watch.ts';

await runWorker(async (worker) => {
  const { config, log, redis, signal, explain } = worker;
  const { now } = redis;
  const memo = (worker.memo ?? {}) as Memo;
  const api = config.x.token ? new XApi(xSettings(config), signal) : undefined;
  const channels = channelsOf(config.alerts);
  if (channels.length === 0)
    log.warn('alerts go to this log only: set SMTP_URL or ALERT_WEBHOOK_URL');

  const alerting = new Alerting(
    {
      channels,
      send: (channel, alert) => send(config.alerts, channel, alert),
      stored: document(redis, 'alerts'),
      now,
      explain,
      log,
    },
    config.monitor,
    memo.alerts,
  );
  const watch = new Watch(
    {
      store: redis.bind({ observe, orderRestart, forgetWorkers, addGap, addSample }),
      leadership: worker.leadership('monitor'),
      leaveMemo: (memo) => worker.tellSupervisor({ memo }),
      alerting,
      now,
      explain,
      log,
    },
    config,
    memo.contents,
  );
  const leading = (): boolean => watch.leading;
  const usage =
    api && new UsageReader({ api, stored: document(redis, 'usage'), leading, now }, config);
  worker.activity = () => ({ ...watch.activity, usageProblem: usage?.problem });

  async function view(): Promise<View> {
    const { open, closed } = alerting.state.incidents;
    const samples: Sample[] = watch.latest.status ? await readSamples(redis).catch(() => []) : [];
    return { ...watch.latest, incidents: [...open.toReversed(), ...closed], samples };
  }

  // Pages of search results are large, and must not hold up the heartbeat's connection.
  const store = gapStore(new Connection(config), worker.id);
  const { pingUrl } = config.alerts;
  await Promise.all([
    watch.keepLooking(worker.loop()),
    ...channels.map((channel) =>
      alerting.keepSending(worker.loop(), channel, () => watch.mayAlert),
    ),
    pingUrl &&
      keepPinging(
        worker.loop(),
        { ping: () => ping(pingUrl), well: () => watch.well },
        config.monitor,
      ),
    keepFillingGaps(
      worker.loop(),
      { ...redis.bind({ readNewGaps }), store, searcher: api, leading, log },
      config,
    ),
    usage?.keepReading(worker.loop()),
    serve({ view, now, explain, log }, config.monitor, signal),
  ]);
  await watch.stop();
});
