import { resolve } from 'node:path';
import { UserError } from '@amba/common';
import type { KafkaConnection } from '@amba/outputs';
import type { RedisSettings } from '@amba/redis';
import * as z from 'zod';
// Not as z.core.toDotPath, which puts all of zod's translations into the bundle.
import { toDotPath } from 'zod/v4/core';
import { COMPANIONS, environmentSchema, type Environment } from './environment.ts';
import type { OutputConfig } from './outputs.ts';
import type { SettingsSource } from './settings-copy.ts';
import { settingsSchema, type Settings } from './settings.ts';

/** Everything a worker needs, as plain JSON, so that its supervisor can hand it over. */
export interface Config extends Omit<Settings, 'kafka'> {
  x: Settings['x'] & { token?: string; apiUrl: string; proxyUrl?: string };
  /** `bundled`: it is the one that `up` starts. */
  redis: Settings['redis'] & RedisSettings['redis'] & { bundled?: boolean };
  kafka: KafkaConnection;
  monitor: Settings['monitor'] & { host: string; port: number };
  alerts: { smtpUrl?: string; to?: string; from?: string; webhookUrls: string[]; pingUrl?: string };
  /** Of the broker that `up` starts. */
  kafkaVersion?: string;
  dataDir: string;
  /** The pipeline's name, if the user gave it one. */
  pipeline?: string;
  source: SettingsSource;
  logLevel: Environment['LOG_LEVEL'];
}

export interface ConfigInputs {
  variables: Record<string, string | undefined>;
  settings: unknown;
  /** Where the settings came from, for errors. */
  origin: string;
  /** Relative paths in the settings start here. */
  baseDir: string;
}

const inputsSchema = z.object({ variables: environmentSchema, settings: settingsSchema });

/** Checks both inputs. The error names every faulty setting, and never shows a value. */
export function parseConfig(inputs: ConfigInputs): Config {
  // Compiling a schema takes longer than its one use.
  const parsed = inputsSchema.safeParse(inputs, { jitless: true });
  const faults = parsed.success
    ? conflicts(parsed.data.variables, parsed.data.settings, inputs.baseDir)
    : parsed.error.issues.map(({ path: [part, ...path], message }) => {
        const setting = part === 'variables' ? [path[0]] : [inputs.origin, toDotPath(path)];
        return [...setting.filter(Boolean), message].join(': ');
      });
  if (!parsed.success || faults.length > 0) {
    throw new UserError(['The configuration is not valid.', ...faults].join('\n  '));
  }
  return assemble(parsed.data.variables, parsed.data.settings, inputs.baseDir);
}

function conflicts(variables: Environment, settings: Settings, baseDir: string): string[] {
  const faults = COMPANIONS.filter(([one, other]) => !variables[one] !== !variables[other]).map(
    (pair) => `${pair.join(' and ')}: set both or neither`,
  );
  if (variables.REDIS_SENTINELS && !variables.REDIS_URL) {
    faults.push("REDIS_SENTINELS: needs REDIS_URL with the primary's name, as in redis://mymaster");
  }
  const { hostname } = new URL(variables.TWITTER_API_URL);
  if (settings.x.timeScale !== 1 && !['127.0.0.1', 'localhost', '[::1]'].includes(hostname)) {
    faults.push('x.timeScale: shortens the waits that X asks for, so it needs a local simulator');
  }
  const { checkEvery, stallAfter, noProgressAfter } = settings.monitor;
  // Any closer, and healthy workers would be restarted between two of their heartbeats.
  if (Math.min(stallAfter, noProgressAfter) < 3 * checkEvery) {
    faults.push('monitor.stallAfter: must be at least 3 times checkEvery, like noProgressAfter');
  }
  const writers = new Map<string, string>();
  for (const [name, { destination }] of Object.entries(settings.outputs)) {
    if (!('path' in destination)) continue;
    const path = resolve(baseDir, destination.path);
    const earlier = writers.get(path);
    if (earlier)
      faults.push(`outputs.${name}.${destination.kind}: is also the file of the output ${earlier}`);
    writers.set(path, name);
  }
  const { topic } = settings.deletions;
  if (topic && topicsOf(settings).includes(topic)) {
    faults.push("deletions.topic: must be a topic of its own, and not an output's");
  }
  if (topic && settings.collection === null) faults.push('deletions.topic: needs the collection');
  const sharer = writers.get(anchorCollection(settings, variables, baseDir)?.path ?? '');
  if (sharer) faults.push(`collection.path: is also the file of the output ${sharer}`);
  return faults;
}

function assemble(env: Environment, settings: Settings, baseDir: string): Config {
  const tls = { ca: env.KAFKA_TLS_CA, cert: env.KAFKA_TLS_CERT, key: env.KAFKA_TLS_KEY };
  const { KAFKA_SASL_USERNAME: username, KAFKA_SASL_PASSWORD: password } = env;
  const outputs = Object.entries(settings.outputs);
  return {
    ...settings,
    outputs: Object.fromEntries(outputs.map(([name, output]) => [name, anchor(output, baseDir)])),
    collection: anchorCollection(settings, env, baseDir),
    x: {
      ...settings.x,
      token: env.TWITTER_BEARER_TOKEN,
      apiUrl: env.TWITTER_API_URL,
      proxyUrl: proxyFor(env),
    },
    redis: {
      ...settings.redis,
      url: env.REDIS_URL,
      ca: env.REDIS_TLS_CA,
      sentinels: env.REDIS_SENTINELS,
      sentinelPassword: env.REDIS_SENTINEL_PASSWORD,
    },
    kafka: {
      brokers: env.KAFKA_BROKERS ?? env.KAFKA_BOOTRSTRAP_SERVER ?? [],
      timeoutMs: settings.kafka.timeout,
      tls: (env.KAFKA_TLS ?? tls.ca ?? tls.cert) ? tls : undefined,
      sasl:
        username && password
          ? { mechanism: env.KAFKA_SASL_MECHANISM, username, password }
          : undefined,
    },
    monitor: { ...settings.monitor, host: env.MONITOR_HOST, port: env.MONITOR_PORT },
    alerts: {
      smtpUrl: env.SMTP_URL,
      to: env.ALERT_EMAIL_TO,
      from: env.ALERT_EMAIL_FROM,
      webhookUrls: env.ALERT_WEBHOOK_URL,
      pingUrl: env.ALERT_PING_URL,
    },
    kafkaVersion: env.KAFKA_VERSION,
    dataDir: resolve(env.AMBA_DATA_DIR),
    pipeline: env.AMBA_PIPELINE,
    // Only loadConfig knows better.
    source: { kind: 'absent', flags: {} },
    logLevel: env.LOG_LEVEL,
  };
}

function proxyFor({ HTTPS_PROXY, NO_PROXY, TWITTER_API_URL }: Environment): string | undefined {
  const host = `.${new URL(TWITTER_API_URL).hostname}`;
  const exempt = (name: string): boolean =>
    name === '*' || host.endsWith(name.replace(/^\*?\.?/, '.'));
  return NO_PROXY.some(exempt) ? undefined : HTTPS_PROXY;
}

function anchor({ tags, transformer, destination }: OutputConfig, baseDir: string): OutputConfig {
  return {
    tags,
    transformer:
      transformer.format === 'module'
        ? { ...transformer, module: resolve(baseDir, transformer.module) }
        : transformer,
    destination:
      'path' in destination
        ? { ...destination, path: resolve(baseDir, destination.path) }
        : destination,
  };
}

/** The variable gives the path that the settings leave out, as compose does for its volume. */
function anchorCollection(
  { collection }: Settings,
  { AMBA_COLLECTION }: Environment,
  baseDir: string,
): Settings['collection'] {
  const path = collection?.path ?? (AMBA_COLLECTION && resolve(AMBA_COLLECTION));
  return collection === null || !path
    ? collection
    : { ...collection, path: resolve(baseDir, path) };
}

/** The Kafka topics that the outputs write to. */
export function topicsOf(config: Pick<Config, 'outputs'>): string[] {
  return Object.values(config.outputs).flatMap(({ destination }) =>
    destination.kind === 'kafka' ? [destination.topic] : [],
  );
}
