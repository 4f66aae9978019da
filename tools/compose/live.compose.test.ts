import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigResourceTypes, Kafka, logLevel } from 'kafkajs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { eventually, newStack, TOKEN, TOPIC } from './stack.fixture.ts';

const VARIABLES = {
  TWITTER_BEARER_TOKEN: '',
  TWITTER_BEARER_TOKEN_FILE: '/project/token.txt',
  ALERT_WEBHOOK_URL: 'http://x:8080/secret-of-the-webhook',
};
const OUTPUTS = {
  events: { kafka: {} },
  own: { module: '/project/transform.js', file: 'own.txt' },
};

// The tests share one pipeline, and each leaves it running.
let stack;
/** Every tweet that X has sent. */
const sent = [];

async function collect(count) {
  sent.push(...(await stack.post(count)));
  expect(await stack.keysWith(sent)).toEqual(sent.toSorted());
}

const parsers = async () => (await stack.status()).workers.filter(({ role }) => role === 'parser');
const wellParsers = (count) =>
  eventually(async () => {
    const all = await parsers();
    return (
      all.length === count && all.every(({ well, state }) => well && state !== 'starting') && all
    );
  });

beforeAll(async () => {
  stack = await newStack();
  await stack.checkOut();
  stack.configure(VARIABLES, { outputs: OUTPUTS });
  stack.write('token.txt', TOKEN);
  stack.write('label.txt', 'seen');
  stack.write(
    'label.js',
    `import { readFileSync } from 'node:fs';
     export const label = readFileSync('/project/label.txt', 'utf8');`,
  );
  stack.write(
    'transform.js',
    `import { fullText } from 'amba-twitter/events';
     import { label } from './label.js';
     export default (tweet) => fullText(tweet) && tweet.id + ' ' + label;`,
  );
  await stack.sh('docker compose up --build -d --wait');
});
afterAll(() => stack?.remove());

it("delivers to Kafka, and through the user's module to a file", async () => {
  await collect(100);
  await eventually(async () => (await stack.linesOf('own')).length === 100);
  expect(await stack.linesOf('own')).toEqual(sent.map((id) => `${id} seen`));
});

it('gives each worker only its own secrets and files', async () => {
  const inside = (service, line) => stack.sh(`docker compose exec -T ${service} sh -c '${line}'`);
  const files = async (service) => (await inside(service, 'ls -A /project')).split('\n');
  expect(await files('fetcher')).toEqual(['amba-twitter.yaml', 'token.txt']);
  expect(await files('parser')).toEqual([
    'amba-twitter.yaml',
    'label.js',
    'label.txt',
    'package.json',
    'transform.js',
  ]);
  expect(await inside('parser', 'env')).not.toMatch(/token\.txt|secret-of-the-webhook/);
  expect(await inside('fetcher', 'env')).not.toContain('secret-of-the-webhook');
});

it('runs the documented commands', async () => {
  const { amba, sh, folder, ports } = stack;
  expect(await amba('doctor')).not.toContain('FAIL');
  expect(await amba('rules list')).toContain('publishers');
  expect((await fetch(`http://127.0.0.1:${ports[8787]}/metrics`)).status).toBe(200);

  const id = '1800000000000000001';
  stack.write('old.jsonl', JSON.stringify({ data: { id, text: 'A synthetic tweet' } }));
  await amba('import /project/old.jsonl');
  sent.push(id);
  await collect(1);
  const tail = 'timeout 10 amba-twitter tail --from-beginning || :';
  await eventually(async () => (await sh(`docker compose exec -T monitor ${tail}`)).includes(id));

  await sh('docker compose cp parser:/data ./data');
  expect(readFileSync(join(folder, 'docker/data/own.txt'), 'utf8')).toContain(`${id} seen`);
});

it('loads a changed amba-twitter.yaml with restart --all', async () => {
  stack.configure(VARIABLES, { outputs: { ...OUTPUTS, ids: { fields: 'id', file: 'ids.txt' } } });
  await stack.amba('restart --all');
  await collect(10);
  await eventually(async () => (await stack.linesOf('ids')).includes(sent.at(-1)));
});

it('scales the parsers under load, and PARSERS lasts', async () => {
  let loading = true;
  const load = (async () => {
    while (loading && sent.length < 50_000) {
      sent.push(...(await stack.post(20)));
      await stack.sh('sleep 0.2');
    }
  })();
  stack.configure({ ...VARIABLES, PARSERS: 3 });
  // The others would be made anew for the changed .env, and the stream would break.
  await stack.sh('docker compose up -d --no-deps parser');
  await wellParsers(3);
  await stack.sh('docker compose up -d --no-deps --scale parser=1 parser');
  await wellParsers(1);
  loading = false;
  await load;
  await collect(1);

  await stack.sh('docker compose up -d && docker compose up -d');
  await wellParsers(3);
});

it('replaces a frozen parser alone', async () => {
  await eventually(async () => (await stack.status()).healthy);
  const pids = async () => (await stack.status()).workers.map(({ id, pid }) => `${id} ${pid}`);
  const [before, [frozen]] = [await pids(), await parsers()];
  await stack.sh(`docker exec ${frozen.host} sh -c 'kill -STOP ${frozen.pid}'`);
  await collect(300);
  await eventually(async () => (await wellParsers(3)).some(({ restarts }) => restarts === 1));
  const after = await pids();
  expect(before.filter((worker) => !after.includes(worker))).toEqual([
    `${frozen.id} ${frozen.pid}`,
  ]);
});

it('has servers that sync before they answer', async () => {
  const redis = await stack.sh('docker compose exec -T redis redis-cli config get appendfsync');
  expect(redis).toBe('appendfsync\nalways');
  const brokers = [`127.0.0.1:${stack.ports[9092]}`];
  const admin = new Kafka({ brokers, logLevel: logLevel.NOTHING }).admin();
  const topic = { type: ConfigResourceTypes.TOPIC, name: TOPIC, configNames: ['flush.messages'] };
  const { resources } = await admin.describeConfigs({ resources: [topic] });
  await admin.disconnect();
  expect(resources[0].configEntries[0].configValue).toBe('1');
});

it("repairs Redis's file when it ends in zeros", async () => {
  const { sh } = stack;
  const tear = 'for file in appendonlydir/*.incr.aof; do truncate -s +4096 $file; done';
  await sh(`docker compose kill redis
    docker compose run --rm --entrypoint sh redis -c '${tear}'
    docker compose start redis`);
  await collect(50);
  expect(await sh('docker compose logs redis')).toContain('Cut an unfinished write');
  expect(await sh('docker compose exec -T redis ls torn')).toMatch(/^\S+\.incr\.aof$/);
});

it("names Redis's protected mode", async () => {
  const protect = (on) =>
    stack.sh(`docker compose exec -T redis redis-cli config set protected-mode ${on}`);
  await protect('yes');
  const said = [await stack.amba('status || :'), await stack.amba('doctor || :')];
  await protect('no');
  for (const text of said) expect(text).toContain('protected mode');
});

it('backs up and restores as the docs say', async () => {
  await eventually(async () => (await stack.status()).backlog === 0);
  const before = await stack.linesOf('own');
  await stack.follow('backup.md', 'Back up under compose');
  await stack.follow('backup.md', 'Restore under compose');
  await wellParsers(3);
  expect(await stack.linesOf('own')).toEqual(before);
  await collect(10);
  const gaps = JSON.parse(await stack.amba('gaps list --json'));
  expect(gaps.length).toBeGreaterThan(0);
});
