import { exec } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from '@amba/servers';
import { tempDir, until, workspaceRoot } from '@amba/testing';
import { Kafka, logLevel } from 'kafkajs';
import { stringify } from 'yaml';

export const RELEASE = 'a855652';
export const TOKEN = 'token-of-the-compose-test';
export const TOPIC = 'events_unlinked-discusses';
const SOURCES = /^(apps|libs|tools|docker|\.dockerignore|LICENSE|package.*json|tsconfig.*json)$/;

export const eventually = (condition) => until(condition, { timeoutMs: 240_000 });

/**
 * A copy of the repository, with a project name and host ports of its own, so that a real pipeline
 * on the same engine is never touched. The service `x` is the simulator, in X's place.
 */
export async function newStack() {
  const name = `amba-test-${randomBytes(3).toString('hex')}`;
  const folder = tempDir();
  chmodSync(folder, 0o755);
  const ports = {};
  for (const port of [8080, 8787, 8788, 9092, 9094]) ports[port] = await freePort();
  const inherited = Object.entries(process.env).filter(([key]) =>
    /^(PATH|HOME|DOCKER_.*)$/.test(key),
  );
  const env = { ...Object.fromEntries(inherited), COMPOSE_PROJECT_NAME: name };

  /** Runs shell lines in the docker folder, as the docs do. */
  const run = (lines) =>
    promisify(exec)(`set -e\n${lines}`, { cwd: join(folder, 'docker'), env, maxBuffer: Infinity });
  const sh = (lines) =>
    run(lines).then(
      ({ stdout }) => stdout.trim(),
      ({ message, stdout }) => Promise.reject(new Error(message + stdout.slice(-3000))),
    );
  const write = (file, text) => writeFileSync(join(folder, file), text, { mode: 0o644 });
  const amba = (command) => sh(`docker compose exec -T monitor amba-twitter ${command}`);
  const status = async () => JSON.parse(await amba('status --json || :'));

  async function control(action, body = {}) {
    const response = await fetch(`http://127.0.0.1:${ports[8080]}/control/${action}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${TOKEN}` },
      body: JSON.stringify(body),
      // Docker accepts a connection before the simulator listens, and fetch may then wait for ever.
      signal: AbortSignal.timeout(30_000),
    });
    return response.json();
  }

  return {
    ...{ name, folder, ports, sh, write, amba, status, control },

    /** Puts the working tree, or a commit, into the folder. The user's own files stay. */
    async checkOut(commit) {
      const sourcesIn = (root) => readdirSync(root).filter((entry) => SOURCES.test(entry));
      for (const entry of sourcesIn(folder)) rmSync(join(folder, entry), { recursive: true });
      const root = workspaceRoot();
      if (commit)
        await promisify(exec)(`git archive ${commit} | tar -xC "${folder}"`, { cwd: root });
      else
        for (const entry of sourcesIn(root))
          cpSync(join(root, entry), join(folder, entry), { recursive: true });

      const file = `docker/${commit ? 'compose' : 'services'}.yaml`;
      const published = /(?<=127\.0\.0\.1:|MONITOR_PORT:-)(8787|8788|9092|9094)/g;
      write(
        file,
        readFileSync(join(folder, file), 'utf8').replace(published, (port) => ports[port]),
      );
      const x = {
        image: commit ? `${name}-monitor` : `${name}-app`,
        pull_policy: 'never',
        profiles: commit ? [] : ['live'],
        init: true,
        command: `node /app/dist/simulator.js --host 0.0.0.0 --port 8080 --rate 0 --token ${TOKEN} --keep-alive-ms 1000 --seed ${Date.now() % 1e6}`,
        ports: [`127.0.0.1:${ports[8080]}:8080`],
      };
      write('docker/compose.override.yaml', stringify({ services: { x } }));
    },

    configure(variables, settings) {
      const all = { TWITTER_API_URL: 'http://x:8080', TWITTER_BEARER_TOKEN: TOKEN, ...variables };
      write(
        '.env',
        Object.entries(all)
          .map(([key, value]) => `${key}=${value}\n`)
          .join(''),
      );
      if (!settings) return;
      write('amba-twitter.yaml', stringify({ rules: [{ preset: 'publishers' }], ...settings }));
    },

    /** Runs the first shell block under a heading of a docs page, on this stack. */
    follow(page, heading) {
      const text = readFileSync(join(workspaceRoot(), 'docs', page), 'utf8');
      const [, lines] = /```sh\n(.*?)```/s.exec(text.split(`# ${heading}\n`)[1]);
      return sh(lines.replaceAll('amba-twitter_', `${name}_`));
    },

    /** Has X send tweets once the fetcher listens, and returns their ids. */
    async post(count) {
      await eventually(async () => (await control('stats')).connected);
      return control('post', { count });
    },

    /** The keys of the topic, read from the host, once these ids are among them. */
    async keysWith(ids) {
      const kafka = new Kafka({
        brokers: [`127.0.0.1:${ports[9092]}`],
        logLevel: logLevel.NOTHING,
      });
      const consumer = kafka.consumer({
        groupId: randomBytes(8).toString('hex'),
        maxWaitTimeInMs: 200,
      });
      const [keys, missing] = [[], new Set(ids)];
      try {
        await eventually(async () => {
          await consumer.connect();
          await consumer.subscribe({ topic: TOPIC, fromBeginning: true });
          return true;
        });
        await consumer.run({
          eachMessage: async ({ message }) => {
            keys.push(String(message.key));
            missing.delete(String(message.key));
          },
        });
        await eventually(() => missing.size === 0);
        return keys.sort();
      } finally {
        await consumer.disconnect();
      }
    },

    /** The lines of an output's files in /data, from all parsers. */
    async linesOf(output) {
      const text = await sh(`docker compose exec -T monitor sh -c 'cat ${output}*.txt'`);
      return text.split('\n').sort();
    },

    async remove() {
      await sh(`docker compose --profile live --profile demo down -v -t 1 --remove-orphans
        docker images -q --format '{{.Repository}}' '${name}-*' | xargs -r docker rmi --no-prune`);
    },
  };
}
