import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { chromiumPath as executablePath } from '@amba/testing';
import { gap, group, reportOn, rule, span } from './facts.fixture.ts';
import { toHtml } from './html.ts';
import { sectionsOf } from './sections.ts';

const MARKUP = '</td></svg><img src="a.png"> &amp; <i>';

test.skipIf(!executablePath)(
  "the page shows users' text as text, fits a phone and prints dark on white",
  async () => {
    const browser = await chromium.launch({ executablePath });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({
      viewport: { width: 360, height: 700 },
      colorScheme: 'dark',
    });
    const errors = [];
    page.on('console', (message) => errors.push(message.text()));
    const report = reportOn({
      coverage: [span(0, 100)],
      gaps: [gap(1, 2, { cause: MARKUP })],
      rules: [rule(MARKUP, MARKUP), rule('b', 'x'.repeat(200))],
      tweets: [group(10, 1, [MARKUP]), group(5, 30, ['b'])],
    });
    await page.setContent(toHtml(sectionsOf(report)));

    expect(await page.getByRole('cell', { name: MARKUP, exact: true }).count()).toBe(3);
    expect(await page.locator('img').count()).toBe(0);
    const bars = page.locator('figure', { hasText: 'Tweets by day' }).locator('rect');
    const [first, second] = await Promise.all([0, 1].map((at) => bars.nth(at).boundingBox()));
    expect(first.height / second.height).toBeCloseTo(2, 1);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    const ink = () => page.evaluate('getComputedStyle(document.body).color');
    expect(await ink()).toBe('rgb(230, 233, 237)');
    await page.emulateMedia({ media: 'print' });
    expect(await ink()).toBe('rgb(27, 31, 36)');
    expect(errors).toEqual([]);
  },
  60_000,
);
