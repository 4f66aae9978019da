import { chromiumPath as executablePath } from '@amba/testing';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { testServer } from './server.fixture.ts';
import { blindView, troubledView, viewWith } from './view.fixture.ts';

if (!executablePath) console.warn('The status page is not tested: Chromium is not on PATH.');
const inBrowser = test.skipIf(!executablePath);

let browser;
beforeAll(async () => {
  if (executablePath) browser = await chromium.launch({ executablePath });
});
afterAll(() => browser?.close());

async function open(view, options = {}) {
  const server = testServer(view);
  const url = await server.url();
  const page = await browser.newPage(options);
  // A breach of the security policy, or an outside asset, shows as an error in the console.
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.clock.install();
  await page.goto(url);
  await page.locator('h1').waitFor();
  const textOf = async (locator) => (await locator.innerText()).replace(/\s+/g, ' ');
  return {
    server,
    page,
    errors,
    card: (name) => textOf(page.getByRole('region', { name, exact: true })),
    all: () => textOf(page.locator('body')),
    /** Skips the page's wait between two requests, and then waits for the text. */
    async next(text) {
      await page.clock.fastForward(2000);
      await page.getByText(text).first().waitFor();
    },
  };
}

inBrowser("shows a healthy pipeline, with ages on the view's clock", async () => {
  const { page, card, errors } = await open(viewWith());
  expect(await page.title()).toBe('Healthy · amba-twitter');
  expect(await card('Last tweet')).toContain('5 s ago 7 s after it was posted');
  expect(await card('Workers')).toContain('fetcher streaming 2 s ago 3 s ago 0 2.3.4 101');
  expect(await card('Outputs')).toContain('events up 4 s ago 3 59,700 12');
  expect(await card('Matches per rule')).toContain('doi 38,000 publishers 12,600 preprints 9,100');
  expect(await card('Usage')).toContain('412,000 of 1,000,000 cap (41%)');
  const drawn = () =>
    [...document.querySelectorAll('canvas')].filter((canvas) => {
      const { data } = canvas
        .getContext('2d')
        .getImageData(0, 0, canvas.width || 1, canvas.height || 1);
      return data.some((red, at) => at % 4 === 0 && data[at + 2] - red > 100 && data[at + 3] > 200);
    }).length;
  await expect.poll(() => page.evaluate(drawn), { timeout: 10_000 }).toBe(2);
  expect(errors).toEqual([]);
});

inBrowser('shows trouble with its remedies', async () => {
  const { all, card, errors } = await open(troubledView());
  expect(await all()).toContain('Needs attention');
  expect(await all()).toContain('alarm No broker answers. What to do: Mend the output.');
  expect(await card('Workers')).toContain('backing-off X answered 503 next attempt in 40 s');
  expect(await card('Usage')).toMatch(
    /runs out in 3 days, on 2031-05-23.*21,000 of 30,000 budget.*daily budget runs out in 3 h/,
  );
  expect(await card('Gaps')).toContain('partly searched the limit of tweets was reached');
  expect(await card('Dead letters')).toContain('Dead letters 4');
  expect(await card('Incidents')).toMatch(/ongoing.*over after 1 h/);
  expect(await card('Restarts')).toContain('it ended with SIGKILL');
  expect(errors).toEqual([]);
});

inBrowser.each([
  ['No contact with the monitor', (server) => server.stop()],
  ['The monitor is stuck', (server) => (server.monitor.now += 60_000)],
  ['Redis is not answering', (server) => (server.monitor.view = blindView())],
])('says "%s", and dates what it still shows', async (headline, fault) => {
  const { server, page, card, all, next } = await open(viewWith());
  await fault(server);
  await next(headline);
  expect(await all()).toContain('The figures below are from 2031-05-20 12:00:00 UTC');
  expect(await all()).not.toMatch(/Healthy| ago/);
  expect(await card('Last tweet')).toContain('at 11:59:55');
  await page.evaluate(() => scrollTo(0, 500));
  expect((await page.locator('h1').boundingBox()).y).toBeGreaterThan(0);
});

inBrowser('gives up on a monitor that hangs, and recovers with it', async () => {
  const { server, page, next } = await open(viewWith());
  server.monitor.view = new Promise(() => undefined);
  await Promise.all([page.waitForRequest('**/status.json'), page.clock.fastForward(2000)]);
  await page.clock.fastForward(8000);
  await page.getByText('No contact with the monitor').waitFor();
  server.monitor.view = viewWith();
  await next('Healthy');
  expect(await page.locator('.old').count()).toBe(0);
});

inBrowser('has words for a monitor that has not looked yet', async () => {
  const { all, errors } = await open({ ...blindView(), at: 0, problems: [] });
  expect(await all()).toContain('The monitor is starting');
  expect(errors).toEqual([]);
});

inBrowser('keeps selection and scroll while 1,000 tags change places', async () => {
  const counts = (count) =>
    Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`tag-${n}`, count(n)]));
  const { server, page, card, next } = await open(viewWith({ matches: counts((n) => n) }));
  await page.getByText('tag-500').scrollIntoViewIfNeeded();
  await page.getByText('tag-500').selectText();
  const place = () =>
    page.evaluate(() => [
      String(getSelection()),
      scrollY,
      document.querySelector('.matches').parentElement.scrollTop,
    ]);
  const before = await place();
  expect(before.every(Boolean)).toBe(true);
  server.monitor.view = viewWith({ matches: counts((n) => 5000 - n) });
  await next('5,000');
  expect(await place()).toEqual(before);

  await page.evaluate(() => getSelection().empty());
  server.monitor.view = viewWith({ matches: counts((n) => 7000 - n) });
  await next('7,000');
  expect(await card('Matches per rule')).toContain('1,000 tags tag-0 7,000');
});

inBrowser('a phone shows the rate and the backlog without scrolling, also in trouble', async () => {
  const { page, card } = await open(troubledView(), { viewport: { width: 360, height: 640 } });
  expect(await card('Arriving')).toBe('Arriving 50 tweets a second');
  expect(await card('Backlog')).toContain('8,200');
  const { y, height } = await page.getByRole('region', { name: 'Backlog' }).boundingBox();
  expect(y + height).toBeLessThan(400);
});

inBrowser('text from outside stays text, and fits a phone', async () => {
  const text = `<i>${'w'.repeat(200)}</i>`;
  const view = JSON.parse(JSON.stringify(troubledView()), (key, value) =>
    ['title', 'detail', 'remedy', 'cause', 'why', 'reason', 'name'].includes(key) ? text : value,
  );
  view.status.matches = { [text]: 1 };
  const { page, card } = await open(view, { viewport: { width: 320, height: 640 } });
  expect(await card('Matches per rule')).toContain(text);
  expect(await page.locator('i').count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
});

function luminance(hex) {
  const [red, green, blue] = hex
    .slice(1)
    .match(hex.length > 4 ? /../g : /./g)
    .map((digits) => parseInt(digits.padEnd(2, digits), 16) / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

inBrowser('text has a contrast of 4.5 or more, in light and in dark', async () => {
  const { page } = await open(viewWith());
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    const colours = await page.evaluate(() =>
      ['page', 'card', 'text', 'muted', 'accent', 'good', 'warn', 'bad'].map((name) =>
        getComputedStyle(document.body).getPropertyValue(`--${name}`),
      ),
    );
    const levels = colours.map((hex) => luminance(hex) + 0.05);
    const ratios = levels
      .slice(0, 2)
      .flatMap((ground) =>
        levels.slice(2).map((ink) => (colorScheme === 'light' ? ground / ink : ink / ground)),
      );
    expect(Math.min(...ratios), colorScheme).toBeGreaterThan(4.5);
  }
});
