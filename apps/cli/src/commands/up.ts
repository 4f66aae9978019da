import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HOUR } from '@amba/common';
import { loadConfig, topicsOf, type Config } from '@amba/config';
import type { Role } from '@amba/health';
import {
  ensurePrograms,
  keepRunning,
  makeDataFolderPrivate,
  startKafka,
  startRedis,
  type KafkaProperties,
} from '@amba/servers';
import { checkFor, forkProgram, killProgram, supervise } from '@amba/supervisor';
import { createLog } from '@amba/worker';
import { outputOverrides, ruleOverrides, type PipelineFlags } from '../flags.ts';
import { controlBySignals } from '../hang-up.ts';
import { announce, demoConfig, upConfig, type Mode, type Running } from '../running.ts';
import { refuseUnknownTags } from '../tags.ts';

const DEMO_BANNER = `This is a demo: the tweets are synthetic, and nothing is sent to X. Only a --file is kept.
To go live, put TWITTER_BEARER_TOKEN in .env (see .env.example) and start again.
`;

/** What sets `up` and `demo` apart. */
interface Setting {
  mode: Mode;
  configure(running: Running): Config;
  /** Makes the folder for the servers' data, and whatever else must run first. */
  prepare(running: Running, config: Config, onExit: (step: () => unknown) => void): Promise<string>;
  /** Preferred, and away from the usual ones so that a server of the user's own is not in the way. */
  ports: { redis?: number; kafka?: number };
  kafkaProperties?: KafkaProperties;
  tailFlags: string[];
}

const LIVE: Setting = {
  mode: 'up',
  configure: upConfig,
  prepare: (_, config) => Promise.resolve(config.dataDir),
  ports: { redis: 16379, kafka: 19092 },
  tailFlags: [],
};

const DEMO: Setting = {
  mode: 'demo',
  configure: demoConfig,
  async prepare(running, _, onExit) {
    console.error(DEMO_BANNER);
    const folder = mkdtempSync(join(tmpdir(), 'amba-twitter-demo-'));
    onExit(() => rmSync(folder, { recursive: true, force: true }));
    running.dataDir = folder;
    const collection = { path: join(folder, 'collection.sqlite') };
    running.overrides = { ...running.overrides, collection };
    const simulator = forkProgram('simulator', ['--port=0', '--rate=3']);
    onExit(() => killProgram(simulator));
    running.simulatorUrl = ((await once(simulator, 'message')) as [{ url: string }])[0].url;
    return folder;
  },
  ports: {},
  kafkaProperties: { 'log.retention.ms': HOUR, 'log.roll.ms': HOUR },
  tailFlags: ['--demo', '--from-beginning'],
};

export const up = (flags: PipelineFlags): Promise<void> => runHere(LIVE, flags);
export const demo = (flags: PipelineFlags): Promise<void> => runHere(DEMO, flags);
export const start = (flags: PipelineFlags): Promise<void> =>
  runHere(loadConfig().x.token ? LIVE : DEMO, flags);

async function runHere(setting: Setting, flags: PipelineFlags): Promise<void> {
  const control = controlBySignals();
  const { signal } = control;
  const running: Running = { overrides: { ...ruleOverrides(flags), ...outputOverrides(flags) } };
  const config = checkFor(['fetcher'], setting.configure(running));
  const log = await createLog(config, 'supervisor');
  const exitSteps: (() => unknown)[] = [];
  makeDataFolderPrivate(config.dataDir);
  try {
    const folder = await setting.prepare(running, config, (step) => exitSteps.push(step));
    const hasTopic = topicsOf(config).length > 0 || !!config.deletions.topic;
    const needsKafka = config.kafka.brokers.length === 0 && hasTopic;
    // Together, so that a machine that lacks both is asked once.
    if (needsKafka && !config.redis.url) await ensurePrograms(['redis', 'java', 'maven'], signal);
    if (!config.redis.url) {
      const place = {
        dataDir: join(folder, 'redis'),
        maxMemoryBytes: config.redis.localMemory,
        onRepair: (report: string) => log.warn({ report }, "repaired Redis's file"),
      };
      const startup = { port: setting.ports.redis, signal };
      const redis = await keepRunning((at) => startRedis({ ...place, ...at }), startup, log);
      exitSteps.push(redis.stop);
      running.redisUrl = redis.url;
      log.info({ url: redis.url, data: place.dataDir }, 'started Redis');
    }
    await refuseUnknownTags(setting.configure(running), log);
    if (needsKafka) {
      log.info('starting Kafka');
      const place = {
        dataDir: join(folder, 'kafka'),
        version: config.kafkaVersion,
        properties: setting.kafkaProperties,
      };
      const startup = { port: setting.ports.kafka, signal };
      const kafka = await keepRunning((at) => startKafka({ ...place, ...at }), startup, log);
      exitSteps.push(kafka.stop);
      running.brokers = kafka.brokers;
      log.info({ brokers: kafka.brokers, topics: topicsOf(config) }, 'started Kafka');
    }
    exitSteps.push(announce(config.dataDir, setting.mode, running));
    if (!flags.quiet) {
      // A process of its own: a terminal that stops reading must not stop the supervisor.
      const tail = forkProgram('amba-twitter', ['tail', ...setting.tailFlags], 1);
      exitSteps.push(() => killProgram(tail));
    }
    const roles: Role[] = ['fetcher', ...Array<Role>(flags.parsers).fill('parser'), 'monitor'];
    await supervise(roles, () => setting.configure(running), log, control);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    for (const step of exitSteps.toReversed()) await step();
  }
}
