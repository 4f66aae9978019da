import { once, type EventEmitter } from 'node:events';
import { describeError, SECOND, sleep, withDeadline } from '@amba/common';
import {
  requireBrokers,
  requireCollectionPath,
  topicsOf,
  xSettings,
  type Config,
} from '@amba/config';
import type { Role } from '@amba/health';
import {
  Connection,
  forgetWorkers,
  readSnapshot,
  RedisError,
  sendWorkerRecords,
} from '@amba/redis';
import { packRules } from '@amba/rules';
import { checkLog, recurring, type Logger } from '@amba/worker';
import { Membership, sourceProblem } from './membership.ts';
import { Supervised, type Surroundings } from './supervised.ts';

const DRAIN_LIMIT_MS = 2 * SECOND;
const JOIN_EVERY_MS = 200;
const GOODBYE_LIMIT_MS = 400;

/** How an operator steers a supervisor. */
export interface Control {
  /** Stops the workers. */
  signal: AbortSignal;
  /** Each event restarts the workers with the configuration as it is then, if that is valid. */
  reloads: EventEmitter<{ reload: [] }>;
}

/** Refuses at once what would make one of these workers fail for ever. */
export function checkFor(roles: Role[], config: Config): Config {
  if (roles.includes('fetcher')) {
    packRules(config.rules, xSettings(config));
  }
  if (roles.includes('parser') && topicsOf(config).length > 0) requireBrokers(config);
  if (roles.includes('monitor') && config.deletions.topic) {
    requireBrokers(config, 'deletions.topic');
  }
  if (roles.includes('parser')) requireCollectionPath(config);
  return config;
}

/** Runs the workers until the signal, and carries out the restart orders that wait for them in Redis. */
export async function supervise(
  roles: Role[],
  load: () => Config,
  log: Logger,
  { signal, reloads }: Control,
): Promise<void> {
  let config = checkFor(roles, load());
  const redis = new Connection(config);
  const membership = new Membership(roles, config, redis, log);
  const warn = recurring(log, 'cannot reach Redis');
  const workers: Supervised[] = [];
  let wake = new AbortController();
  const around: Surroundings = {
    log,
    now: redis.now,
    onChange: () => wake.abort(),
    settingsOf: (role) => membership.settingsOf(role),
    config() {
      try {
        // Orders come through the Redis that we started with, so the workers stay there too.
        const loaded = { ...checkFor(roles, load()), redis: config.redis };
        membership.change(loaded);
        config = loaded;
        const problem = sourceProblem(config.source);
        if (problem) log.error({ cause: problem }, 'keeping the last valid configuration');
        return { config, problem };
      } catch (error) {
        // A file saved half-edited must not keep a crashed worker from coming back.
        log.error({ cause: describeError(error) }, 'keeping the last valid configuration');
        return { config, problem: describeError(error) };
      }
    },
  };
  signal.addEventListener('abort', () => wake.abort());
  reloads.on('reload', () => {
    if (signal.aborted || around.config().problem) return;
    const order = {
      pid: null,
      kind: 'operator',
      reason: 'an operator asked for a reload',
    } as const;
    for (const worker of workers) worker.obey(order);
  });

  async function takeOrders(): Promise<void> {
    while (!signal.aborted) {
      wake = new AbortController();
      try {
        const logProblem = checkLog(log);
        const records = workers.map(({ record }) => ({ ...record, logProblem }));
        const orders = await sendWorkerRecords(redis, records);
        orders.forEach((order, index) => order && workers[index]?.obey(order));
        await membership.renew();
      } catch (error) {
        if (!signal.aborted) warn(describeError(error));
      }
      await sleep(config.monitor.checkEvery / 2, wake.signal);
    }
  }

  const unstarted = [...roles];
  function start(wanted: (role: Role) => boolean): void {
    for (const role of signal.aborted ? [] : unstarted.filter(wanted)) {
      unstarted.splice(unstarted.indexOf(role), 1);
      workers.push(new Supervised(role, around));
    }
  }

  /** Only a monitor starts before Redis has said whose it is, since it must report that silence. */
  async function join(): Promise<void> {
    for (; !signal.aborted; await sleep(JOIN_EVERY_MS, signal)) {
      try {
        if (await membership.join()) return start(() => true);
      } catch (error) {
        if (!(error instanceof RedisError)) throw error;
        if (!signal.aborted) warn(describeError(error));
        start((role) => role === 'monitor');
      }
    }
  }

  const stopped = signal.aborted ? Promise.resolve() : once(signal, 'abort');
  try {
    await Promise.race([join().then(takeOrders), stopped]);
  } finally {
    await stopInOrder(workers, redis);
    redis.close();
  }
}

/** Parsers go last, to deliver what the fetcher has just handed in. What they do not stays in Redis. */
async function stopInOrder(workers: Supervised[], redis: Connection): Promise<void> {
  const parsers = workers.filter(({ record }) => record.role === 'parser');
  const others = workers.filter((worker) => !parsers.includes(worker));
  await Promise.all(others.map((worker) => worker.stop()));
  if (others.length > 0 && parsers.length > 0) {
    const limit = AbortSignal.timeout(DRAIN_LIMIT_MS);
    const drain = async (): Promise<void> => {
      while (!limit.aborted && (await readSnapshot(redis)).backlog > 0) await sleep(50);
    };
    await withDeadline(drain(), DRAIN_LIMIT_MS, 'Redis').catch(() => undefined);
  }
  await Promise.all(parsers.map((worker) => worker.stop()));
  // This goodbye is what tells a replica scaled away from one that was lost.
  const ids = workers.map(({ record }) => record.id);
  await withDeadline(forgetWorkers(redis, ids), GOODBYE_LIMIT_MS, 'Redis').catch(() => undefined);
}
