import { until } from '@amba/testing';
import { expect, it } from 'vitest';
import { scene } from './scene.ts';

it('records the time that a suspended fetcher stood still, though old lines wait in its socket', async () => {
  const { pipeline, x } = await scene({ settings: { x: { silenceLimit: '1s' } } });
  await pipeline.run('fetcher');
  const { pid } = await pipeline.worker(({ state }) => state === 'streaming');
  await x.post(1);
  await pipeline.until(({ lastTweetAt }) => lastTweetAt);

  process.kill(pid, 'SIGSTOP');
  const stoppedAt = Date.now();
  await x.post(5);
  // X gives up a reader that has fallen behind, and what is posted from then on is not sent.
  await x.fault({ kind: 'close' });
  await until(() => Date.now() > stoppedAt + 2000);
  process.kill(pid, 'SIGCONT');

  const gap = await pipeline.until(({ gaps }) => gaps.find(({ state }) => state !== 'open'));
  expect(gap.startAt).toBeLessThan(stoppedAt + 1000);
  expect((await pipeline.status()).received.today).toBe(6);
});
