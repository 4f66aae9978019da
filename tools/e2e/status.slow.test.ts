// What an operator sees of a real pipeline: on the page, in `status`, at /healthz and in the metrics.
// Set STATUS_SCREENSHOTS to a folder to keep a picture of each step, on a desktop and on a phone.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '@amba/servers';
import { chromiumPath, startSmtp, until } from '@amba/testing';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { forThisTest, idFile, scene } from './scene.ts';

const it = test.skipIf(!chromiumPath);
const [DESKTOP, PHONE] = [
  { width: 1200, height: 800 },
  { width: 360, height: 640 },
];

let browser;
beforeAll(async () => {
  if (chromiumPath) browser = await chromium.launch({ executablePath: chromiumPath });
});
afterAll(() => browser?.close());

async function operated(options = {}) {
  const [smtp, port] = [forThisTest(await startSmtp()), await freePort()];
  const variables = () => ({
    MONITOR_PORT: `${port}`,
    SMTP_URL: smtp.url,
    ALERT_EMAIL_TO: 'ops@example.org',
  });
  const staged = await scene({ ...options, variables });
  const { pipeline } = staged;
  await options.before?.(staged);
  const url = `http://127.0.0.1:${port}/`;
  const up = pipeline.start(['up', '--quiet']);
  await until(async () => (await fetch(`${url}healthz`)).ok);
  const page = await browser.newPage({ viewport: PHONE });
  forThisTest({ stop: () => page.close() });
  await page.goto(url);

  const part = (name) =>
    name ? page.getByRole('region', { name, exact: true }) : page.locator('body');
  const read = async (name) => (await part(name).innerText()).replace(/\s+/g, ' ');
  return {
    ...{ ...staged, up, page, part, read },
    subjects: () => smtp.mails.map(({ subject }) => subject.replace('[amba-twitter] ', '')),
    get: (path) => fetch(url + path),
    printed: async () => (await pipeline.command('status')).stdout,
    shows: (pattern, name) => expect.poll(() => read(name), { timeout: 40_000 }).toMatch(pattern),
    async inspect(name) {
      expect(await read()).not.toMatch(
        /standing|is away|cut lines|gaps recorded|No action is needed/,
      );
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
      const folder = process.env.STATUS_SCREENSHOTS;
      for (const size of folder ? [DESKTOP, PHONE] : []) {
        await page.setViewportSize(size);
        await page.screenshot({ path: join(folder, `${name}-${size.width}.png`), fullPage: true });
      }
    },
  };
}

it('X answers 503: amber at once, and mail only when it lasts', async () => {
  const { x, page, shows, read, get, printed, subjects, inspect } = await operated({
    settings: { x: { timeScale: 1 }, monitor: { disconnectedAfter: '15s' } },
    simulator: { rate: 20, timeScale: 1 },
  });
  await shows(/Healthy/);
  await x.fault({ kind: 'refuse', error: 'html-503' });
  await x.fault({ kind: 'close' });
  await until(async () => (await get('healthz')).status === 503, { timeoutMs: 4000 });
  await shows(/Not collecting, retrying.*HTTP 503/);
  expect(await page.locator('.headline').getAttribute('class')).toContain('warn');
  expect(subjects()).toEqual([]);
  expect(await read('Arriving')).toBe('Arriving 0 tweets a second');
  expect(await read('Gaps')).toContain('1 gap, open now');
  expect(await (await get('metrics')).text()).toContain('amba_healthy 0');
  expect(await printed()).toMatch(/^Not healthy\n[^]*HTTP 503/);
  await inspect('503');
  await shows(/Needs attention.*No lasting connection.*Run "amba-twitter doctor"/);
  await until(() => subjects().length === 1);
  await inspect('503-lasting');
});

it('two outputs at 20 tweets a second, with 300,000 of the cap used', async () => {
  // The reset must be further off than the cap lasts, whatever today's date is.
  const now = new Date();
  const secondsLeft = (Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1) - now) / 1000;
  const { part, shows, read, printed, get, inspect } = await operated({
    settings: { outputs: { a: idFile('a'), b: idFile('b') }, monitor: { checkEvery: '500ms' } },
    simulator: { rate: 20, cap: Math.min(3_000_000, 300_000 + Math.round(10 * secondsLeft)) },
    before: ({ x }) => x.setUsage(300_000),
  });
  await shows(/^Arriving (19|20|21)(\.\d)? tweets a second/, 'Arriving');
  await shows(/the cap runs out in [\d.]+ (h|min|s)/, 'Usage');
  expect((await part('Backlog').boundingBox()).y).toBeLessThan(PHONE.height / 2);
  expect(await read()).toContain('The monthly cap runs out soon');
  const text = await printed();
  expect(text).toMatch(/Arriving +[12]\d(\.\d)? tweets a second\nBacklog[^]*the cap runs out in/);
  expect(text).toMatch(/fetcher-\w+ .* \d+\.\d+\.\d+ +streaming/);
  expect(await (await get('metrics')).text()).toMatch(/amba_tweets_per_second [12]\d\b/);
  await inspect('rate');
});

it('a gap is not lost while it can be searched, and then counts only new tweets', async () => {
  const { pipeline, x, part, shows, arrived, written, connected, printed, inspect } =
    await operated({
      settings: { gaps: { autoFill: false, overlap: '60s' } },
    });
  // Search finds these again, since it starts a minute before the gap.
  await arrived(await x.post(100));
  await x.fault({ kind: 'refuse', error: 'html-503' });
  await x.fault({ kind: 'close' });
  await shows(/1 gap, open now/, 'Gaps');
  await x.post(50);
  await x.clearFaults();
  await connected();
  await shows(/not searched/, 'Gaps');
  await inspect('gap-not-searched');

  expect((await pipeline.command('gaps', 'fill', '--yes')).code).toBe(0);
  const { gaps } = await pipeline.until((now) => now.backlog === 0 && now);
  const recovered = written().length - 100;
  expect(recovered).toBeGreaterThan(0);
  expect(gaps[0].found).toBeGreaterThan(recovered);
  await shows(new RegExp(`search can omit.* ${recovered}$`), 'Gaps');
  expect(await part('Gaps').locator('.good').count()).toBe(0);
  expect(await printed()).toContain(`searched 1; ${recovered} tweets recovered`);
  await inspect('gap-searched');
});

it('usage rises from 81% to 96% as one incident, and a budget warns before it stops collection', async () => {
  const { x, shows, read, get, subjects, inspect } = await operated({
    settings: { budget: { daily: 100 } },
    before: ({ x }) => x.setUsage(0.81 * 3_000_000),
  });
  await shows(/80% of the monthly cap is used ongoing/, 'Incidents');
  await x.setUsage(0.96 * 3_000_000);
  await shows(/95% of the monthly cap is used ongoing/, 'Incidents');
  expect(await read('Incidents')).not.toContain('80%');
  await x.post(85);
  await shows(/Healthy, with 2 warnings.*80% of the daily budget is used/);
  expect((await get('healthz')).status).toBe(200);
  await inspect('usage');
  await expect
    .poll(subjects)
    .toEqual([
      '80% of the monthly cap is used',
      '95% of the monthly cap is used',
      '80% of the daily budget is used',
    ]);
});

it('an output fails and is mended, and later Redis hangs: each incident keeps its cause', async () => {
  const module = ({ pipeline }) => join(pipeline.folder, 'own.mjs');
  const mend = (staged) => writeFileSync(module(staged), 'export default ({ id }) => id;');
  const staged = await operated({
    settings: {
      outputs: { own: { module: 'own.mjs', file: 'own.txt' } },
      monitor: { recoveredAfter: '1m' },
    },
    simulator: { rate: 5 },
    before: mend,
  });
  const { pipeline, redis, shows, get, inspect } = staged;
  rmSync(module(staged));
  await pipeline.command('restart', 'parser');
  await shows(/The output own cannot deliver ongoing.*own\.mjs/, 'Incidents');
  mend(staged);
  await shows(/The output own cannot deliver over after/, 'Incidents');

  process.kill(redis.pid, 'SIGSTOP');
  try {
    await shows(/Redis is not answering ongoing/, 'Incidents');
    await inspect('redis-hangs');
  } finally {
    process.kill(redis.pid, 'SIGCONT');
  }
  await shows(/Healthy/);
  const { incidents } = await (await get('status.json')).json();
  expect(incidents.find(({ key }) => key === 'output:own').detail).toContain('own.mjs');
  await inspect('causes');
});

it.each(['SIGTERM', 'SIGKILL'])(
  'after %s to everything, the restarts stay and the dead are not green',
  async (signal) => {
    const { pipeline, up, page, shows, printed, inspect } = await operated({
      settings: { monitor: { stallAfter: '15s' } },
      simulator: { rate: 5 },
    });
    const { id, pid } = await pipeline.worker(({ role }) => role === 'parser');
    process.kill(pid, 'SIGKILL');
    const { workers } = await pipeline.until(
      (now) => now.healthy && now.restarts.length > 0 && now,
    );
    if (signal === 'SIGKILL') {
      // As in a power cut, no process gets to say that it stops.
      for (const worker of workers) process.kill(worker.pid, 'SIGSTOP');
      await up.stop(signal);
      for (const worker of workers) process.kill(worker.pid, signal);
    } else await up.stop(signal);
    await shows(/No contact with the monitor/);

    pipeline.start(['up', '--quiet']);
    const isOld = (worker) => workers.some(({ id }) => id === worker.id);
    const first = await pipeline.until((now) => !now.workers.every(isOld) && now);
    expect(first.workers.filter((worker) => isOld(worker) && worker.well)).toEqual([]);
    await shows(/Not collecting|Not delivering|Healthy/);
    expect(await page.locator('tr', { hasText: id }).locator('.good').count()).toBe(0);
    await inspect(`after-${signal}`);

    await pipeline.until((now) => now.healthy && !now.workers.some(isOld));
    await shows(/Healthy/);
    await shows(new RegExp(`${id}.*killed by SIGKILL`), 'Restarts');
    expect(await printed()).toMatch(new RegExp(`${id} .*killed by SIGKILL`));
  },
);
