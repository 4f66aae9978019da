import { afterAll, beforeAll, expect, it } from 'vitest';
import { eventually, newStack } from './stack.fixture.ts';

let stack;
beforeAll(async () => await (stack = await newStack()).checkOut());
afterAll(() => stack?.remove());

it('runs the demo from one image, without a .env and without the live services', async () => {
  const { name, sh, ports } = stack;
  await sh('docker compose --profile demo up --build -d --wait');
  expect(await sh(`docker images --format '{{.Repository}}' '${name}-*'`)).toBe(`${name}-app`);
  const running = (await sh(`docker ps --format '{{.Names}}' -f name=${name}`)).split('\n');
  expect(running).toHaveLength(6);
  expect(running.filter((container) => !container.includes('-demo-'))).toEqual([]);

  const tail = 'timeout 10 amba-twitter tail --from-beginning || :';
  const shown = () => sh(`docker compose --profile demo exec -T demo-monitor ${tail}`);
  await eventually(async () => /\d{19} @synthetic/.test(await shown()));
  expect((await fetch(`http://127.0.0.1:${ports[8788]}/`)).status).toBe(200);
  await sh('docker compose --profile demo down -t 1');
});

it.each([
  ['', false],
  ['--env-file ../.env', false],
  ['--profile demo', true],
  ['--env-file ../.env --profile demo', true],
])('chooses one profile for "docker compose %s"', async (flags, isDemo) => {
  stack.configure({});
  const { services } = JSON.parse(await stack.sh(`docker compose ${flags} config --format json`));
  const ours = Object.entries(services).filter(([name]) => name !== 'x');
  expect(ours.map(([name]) => name.startsWith('demo-'))).toEqual(Array(6).fill(isDemo));
  expect(ours.filter(([, { build }]) => build)).toHaveLength(1);
  for (const [, { ports = [], healthcheck, logging, env_file }] of ours) {
    for (const { host_ip } of ports) expect(host_ip).toBe('127.0.0.1');
    expect(healthcheck.test).toBeDefined();
    expect(logging.options['max-size']).toBeDefined();
    expect(env_file).toBeUndefined();
  }
  expect(JSON.stringify(ours).includes('token-of-the-compose-test')).toBe(!isDemo);
});

it('has no file in the image that containers could race to copy into a new volume', async () => {
  const find = 'find /data /shared ! -type d';
  expect(await stack.sh(`docker run --rm --pull never ${stack.name}-app ${find}`)).toBe('');
});

it('starts on new volumes with Kafka 3.9.1, and then refuses another version', async () => {
  const { sh, configure, post, keysWith } = stack;
  configure({ KAFKA_VERSION: '3.9.1' }, {});
  await sh('docker compose up --build -d');
  const ids = await post(20);
  expect(await keysWith(ids)).toEqual(ids);
  expect(await sh('docker compose logs kafka')).toContain('Kafka version: 3.9.1');

  configure({});
  await sh('docker compose up -d');
  const refusal = 'holds the data of Kafka 3.9.1, and Kafka 4.4.0 is asked for';
  await eventually(async () => (await sh('docker compose logs kafka')).includes(refusal));

  await stack.follow('backup.md', 'To a later Kafka under compose');
  const more = await post(20);
  expect(await keysWith([...ids, ...more])).toEqual([...ids, ...more]);
});
