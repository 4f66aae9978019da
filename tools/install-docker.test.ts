// Runs what the containers would run, with their folders and addresses moved to this machine.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { freePort } from '@amba/servers';
import { readTopic, tempDir, testKafka, testRedis, until, workspaceRoot } from '@amba/testing';
import { cleanEnvironment, launch, shell } from './install-support.ts';

const read = (file) => readFileSync(join(workspaceRoot(), file), 'utf8');
const instructions = (file) =>
  read(file)
    .split('\n')
    .filter((line) => /^[^#]/.test(line));
const { services } = parse(read('docker/compose.yaml'), { merge: true });

const inside = (root, text) =>
  text.replace(/(?<=^|[\s"])\/(?=app|data|project|usr\/local\/bin)/g, `${root}/`);
const quoted = (words) => words.map((word) => `'${word}'`).join(' ');

/** Follows the Dockerfile with a folder for each stage's file system, and returns the last. */
async function buildImage() {
  const context = tempDir();
  const allowed = instructions('.dockerignore').flatMap((line) => /^!(.*)/.exec(line)?.[1] ?? []);
  await shell(`tar c ${allowed.join(' ')} | tar x -C ${context}`, workspaceRoot());

  const stages = [];
  let folder;
  for (const line of instructions('docker/Dockerfile')) {
    const [keyword, ...args] = line.split(' ');
    if (keyword === 'FROM') stages.push((folder = tempDir()));
    const root = stages.at(-1);
    const text = inside(root, args.join(' '));
    if (keyword === 'FROM') await shell('mkdir -p app usr/local/bin', root);
    else if (keyword === 'WORKDIR') await shell(`mkdir -p ${(folder = text)}`, root);
    else if (keyword === 'RUN') await shell(text.replace('1000:1000', '$(id -u):$(id -g)'), folder);
    else if (keyword === 'COPY') {
      const from = args[0].startsWith('--from') ? (args.shift(), stages[0]) : context;
      const target = inside(root, args.pop());
      await shell(`cp -R ${args.map((path) => `${from}/${path}`).join(' ')} ${target}`, folder);
    } else expect(['USER', 'CMD']).toContain(keyword);
  }
  return { root: stages.at(-1), workdir: folder };
}

it('publishes nothing beyond loopback, and checks and caps every service', () => {
  for (const { ports = [], healthcheck, logging } of Object.values(services)) {
    for (const port of ports) expect(port).toMatch(/^127\.0\.0\.1:/);
    expect(healthcheck.test).toBeDefined();
    expect(logging.options['max-size']).toBeDefined();
  }
});

it('keeps the demo apart from .env and from the live services', () => {
  for (const [name, { profiles, networks, env_file }] of Object.entries(services)) {
    if (!name.startsWith('demo-')) expect(profiles).toEqual(['', 'live']);
    else expect([profiles, networks, env_file]).toEqual([['demo'], ['demo'], undefined]);
  }
});

it('builds an image whose services deliver the demo to Kafka', { timeout: 300_000 }, async () => {
  const { root, workdir } = await buildImage();
  await shell(`mkdir ${root}/project`, root);
  for (const volume of services['demo-fetcher'].volumes) {
    const [source, target] = volume.split(':');
    await shell(`cp ${source} ${root}${target}`, join(workspaceRoot(), 'docker'));
  }

  const [, ...redisArgs] = services['demo-redis'].command
    .replace(/\$\{\w+:-(\w+)}/, '$1')
    .split(' ');
  const redis = await testRedis({ extraArgs: redisArgs.map((arg) => arg.replace("''", '')) });
  onTestFinished(redis.kill);

  const ports = { 6379: redis.port };
  for (const port of [8080, 8787, 9092, 9093, 19092]) ports[port] = await freePort();
  const local = (service) =>
    JSON.parse(
      inside(root, JSON.stringify(services[service]))
        .replace(/demo-\w+|0\.0\.0\.0|(?<=\/\/)(?=:\d)/g, '127.0.0.1')
        .replace(/(?<=[:"/])\d{4,5}(?=[,"}])/g, (port) => ports[port] ?? port),
    );

  const { KAFKA_HEAP_OPTS, KAFKA_LOG_DIRS, ...settings } = local('demo-kafka').environment;
  const properties = Object.entries(settings).map(([name, value]) => [
    name.replace('KAFKA_', '').toLowerCase().replaceAll('_', '.'),
    value,
  ]);

  const programs = ['demo-simulator', 'demo-fetcher', 'demo-parser', 'demo-monitor'].map(local);
  const PATH = `${root}/usr/local/bin:${process.env.PATH}`;
  const environmentOf = ({ environment }) => cleanEnvironment({ ...environment, PATH });
  const check = (service) =>
    shell(quoted(service.healthcheck.test.slice(1)), workdir, environmentOf(service));
  for (const service of programs) await expect(check(service)).rejects.toMatchObject({ code: 1 });

  // Before Kafka, as under Compose.
  const running = programs.map((service) =>
    launch(quoted(service.command), workdir, environmentOf(service)),
  );
  const kafka = await testKafka(Object.fromEntries(properties));
  onTestFinished(kafka.kill);

  const events = () => readTopic(`127.0.0.1:${ports[19092]}`, 'events_unlinked-discusses');
  await until(async () => (await events()).length > 0, { timeoutMs: 90_000 });
  for (const service of [...programs, local('demo-kafka')]) {
    await until(() => check(service).then(() => true), {
      what: service.healthcheck.test.join(' '),
    });
  }
  const workers = running.slice(1);
  expect(await Promise.all(workers.map(({ stop }) => stop('SIGTERM')))).toEqual([0, 0, 0]);
});
