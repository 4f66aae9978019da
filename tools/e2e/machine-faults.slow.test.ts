import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { sleep } from '@amba/common';
import { startSmtp, until } from '@amba/testing';
import { expect, it, onTestFinished } from 'vitest';
import { forThisTest, scene } from './scene.ts';

async function mailedScene(options) {
  const smtp = forThisTest(await startSmtp());
  const mail = { SMTP_URL: smtp.url, ALERT_EMAIL_TO: 'ops@example.org' };
  return { ...(await scene({ ...options, variables: () => mail })), smtp, mail };
}

it('makes one gap and no alarm of a sleep in which everything is frozen', async () => {
  const { pipeline, x, redis, client, smtp, connected, arrived } = await mailedScene({
    settings: { monitor: { quietAfter: '6s' } },
    simulator: { rate: 20 },
  });
  const up = pipeline.start(['up', '--quiet']);
  await connected();
  const { workers } = await pipeline.until((status) => status.healthy && status);
  const pids = [up.child.pid, redis.pid, ...workers.map(({ pid }) => pid)];
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  // The fault itself: longer than every threshold.
  await sleep(10_000);
  for (const pid of pids) process.kill(pid, 'SIGCONT');

  await connected(2);
  await arrived(await x.post(5));
  const looks = Number(await client.hget('amba:totals', 'looks'));
  await until(async () => (await client.hget('amba:totals', 'looks')) > looks + 25);
  const { gaps, restarts } = await pipeline.status();
  expect([gaps.length, restarts, smtp.mails]).toEqual([1, [], []]);
  expect(gaps[0].endAt - gaps[0].startAt).toBeGreaterThanOrEqual(10_000);
});

it("goes on collecting, and says so by mail, when the log's disk is full", async () => {
  const { pipeline, x, redis, smtp, mail, connected, arrived } = await mailedScene();
  const full = openSync('/dev/full', 'w');
  const servers = { REDIS_URL: redis.url, TWITTER_API_URL: x.url, TWITTER_BEARER_TOKEN: x.token };
  const up = spawn(process.execPath, [pipeline.program, 'up'], {
    cwd: pipeline.folder,
    env: { PATH: process.env.PATH, MONITOR_PORT: '0', ...servers, ...mail },
    stdio: ['ignore', full, full],
  });
  onTestFinished(async () => void (up.kill() && (await once(up, 'exit'))));
  await connected();
  await arrived(await x.post(20));
  await until(() => smtp.mails.some(({ text }) => /log cannot be written[^]*ENOSPC/.test(text)));
  await arrived(await x.post(20));
  expect(await pipeline.status()).toMatchObject({ healthy: true, restarts: [] });
});
