import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DEFAULT_KAFKA_VERSION, ensureKafka } from './kafka-jars.ts';
import { freePort, LOOPBACK } from './ports.ts';
import { run, script } from './run.ts';
import { startServer, type LocalServer, type ServerOptions } from './server.ts';

export type KafkaProperties = Readonly<Record<string, string | number | boolean>>;

export interface KafkaOptions extends ServerOptions {
  /** Broker settings, which win over ours. Clients use the listener named PLAINTEXT. */
  readonly properties?: KafkaProperties;
  readonly version?: string;
}

export interface LocalKafka extends LocalServer {
  /** "host:port", as KAFKA_BROKERS takes it. */
  readonly brokers: string;
}

const JAVA_OPTIONS = [
  '-Xmx512m',
  // The simple collector and the quick compiler start soonest and leave the cores to the workers.
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:+ExitOnOutOfMemoryError',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
  '-Dorg.slf4j.simpleLogger.showDateTime=true',
  "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ssXXX",
];

const SETTINGS: KafkaProperties = {
  'process.roles': 'broker,controller',
  'node.id': 1,
  'controller.listener.names': 'CONTROLLER',
  'offsets.topic.replication.factor': 1,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.replication.factor': 1,
  'transaction.state.log.min.isr': 1,
  'share.coordinator.state.topic.replication.factor': 1,
  'share.coordinator.state.topic.min.isr': 1,
  'group.initial.rebalance.delay.ms': 0,
  // After a crash, the broker cannot start again until its old session has run out.
  'broker.session.timeout.ms': 3000,
  'broker.heartbeat.interval.ms': 500,
  // This broker may hold the only copy of paid-for tweets. Kafka's default deletes them after a week.
  'log.retention.ms': -1,
  // With no replica to recover from, a batch must be on disk before it is acknowledged.
  'log.flush.interval.messages': 1,
  'log.cleaner.dedupe.buffer.size': 8 * 1024 * 1024,
};

/** Starts Apache's broker on loopback as a one-node KRaft cluster, fetching what is missing. */
export async function startKafka(options: KafkaOptions): Promise<LocalKafka> {
  const { properties, version = DEFAULT_KAFKA_VERSION, signal } = options;

  const prepare = async (dataDir: string, port: number): Promise<string[]> => {
    const file = join(dataDir, 'server.properties');
    const topicsDir = join(dataDir, 'data');
    await run('start Kafka', [...script('prepare-kafka'), topicsDir, version], options);
    const jars = join(await ensureKafka(version, signal), '*');
    const java = ['java', ...JAVA_OPTIONS, '-cp', jars] as const;
    const controller = `${LOOPBACK}:${await freePort()}`;
    const places = {
      'log.dirs': topicsDir,
      listeners: `PLAINTEXT://${LOOPBACK}:${port},CONTROLLER://${controller}`,
      'controller.quorum.voters': `1@${controller}`,
    };
    await writeFile(file, propertiesText({ ...SETTINGS, ...places, ...properties }));
    if (!existsSync(join(topicsDir, 'meta.properties'))) {
      const clusterId = `--cluster-id=${randomBytes(16).toString('base64url')}`;
      const format = ['kafka.tools.StorageTool', 'format', clusterId, '--config', file];
      await run("format Kafka's data folder", [...java, ...format], options);
    }
    return [...java, 'kafka.Kafka', file];
  };
  const readyText = 'Kafka Server started';
  const server = await startServer({ name: 'Kafka', readyText, prepare }, options);
  return { ...server, brokers: `${LOOPBACK}:${server.port}` };
}

/** Java reads this format as Latin-1 with backslash escapes, and paths may hold any character. */
function propertiesText(properties: KafkaProperties): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return Object.entries(properties)
    .map(([name, value]) => `${name}=${String(value).replace(/[^ -~]|\\/g, escape)}\n`)
    .join('');
}
