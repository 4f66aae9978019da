import { expect, it, onTestFinished } from 'vitest';
import { eventually, newStack, RELEASE } from './stack.fixture.ts';

it("goes on from release 1.0.0's containers and volumes, with tweets waiting", async () => {
  const stack = await newStack();
  const { sh, post, keysWith, linesOf, status } = stack;
  await stack.checkOut(RELEASE);
  onTestFinished(stack.remove);
  const own = { module: '/project/transform.js', file: 'own.txt' };
  stack.configure({}, { outputs: { events: { kafka: {} }, own } });
  stack.write('transform.js', 'export default (tweet) => tweet.id;');
  // One container first: that release's containers race for a new volume.
  await sh('docker compose up --build -d monitor && docker compose up -d x');
  await eventually(() => stack.control('stats'));
  await sh('docker compose up --build -d');
  const delivered = await post(100);
  await keysWith(delivered);
  await sh('docker compose stop parser');
  const waiting = await post(50);
  await eventually(async () => (await status()).backlog === 50);

  await sh('docker compose stop');
  await stack.checkOut();
  await sh('docker compose up --build -d');
  const all = [...delivered, ...waiting, ...(await post(20))].sort();
  expect(await keysWith(all)).toEqual(all);
  await eventually(async () => (await linesOf('own')).length >= all.length);
  expect(await linesOf('own')).toEqual(all);
  await eventually(async () => (await status()).healthy);
});
