import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { metricsOf } from './metrics.ts';
import { blindView, NOW, troubledView, viewWith } from './view.fixture.ts';

const scrape = (view, stale = false) => metricsOf({ ...view, ageMs: 0, stale });
const seconds = NOW / 1000;

test('gives states, the four clocks, usage, budget, gaps and incidents', async () => {
  const lines = (await scrape(troubledView())).split('\n');
  for (const line of [
    'amba_healthy 0',
    'amba_worker_state{worker="parser-1",role="parser",state="stalled"} 1',
    '# TYPE amba_worker_restarts_total counter',
    'amba_worker_restarts_total{worker="parser-1",role="parser"} 2',
    `amba_worker_heartbeat_timestamp_seconds{worker="fetcher",role="fetcher"} ${seconds - 2}`,
    `amba_worker_last_byte_timestamp_seconds{worker="fetcher",role="fetcher"} ${seconds - 3}`,
    `amba_output_last_delivery_timestamp_seconds{output="events"} ${seconds - 4}`,
    `amba_last_tweet_timestamp_seconds ${seconds - 5}`,
    'amba_worker_info{worker="fetcher",role="fetcher",version="2.3.4"} 1',
    'amba_tweets_per_second 50',
    'amba_tweet_delay_seconds 6.5',
    'amba_usage_tweets 850000',
    `amba_usage_exhaustion_timestamp_seconds ${seconds + 3 * 86_400}`,
    'amba_budget_tweets{period="day"} 30000',
    'amba_recent_gaps{state="open"} 1',
    'amba_recent_gaps_seconds{state="partly searched"} 7200',
    'amba_open_incidents{level="alarm"} 1',
    'amba_open_incidents{level="warning"} 0',
  ]) {
    expect(lines).toContain(line);
  }
});

test('a worker that is gone leaves no series', async () => {
  expect(await scrape(viewWith())).toContain('parser-1');
  const workers = viewWith().status.workers.filter(({ role }) => role !== 'parser');
  expect(await scrape(viewWith({ workers }))).not.toContain('parser-1');
});

test('what is unknown is absent, not zero', async () => {
  const text = await scrape(viewWith({ lastTweetAt: undefined }));
  expect(text).not.toMatch(/amba_(last_tweet|budget|usage_exhaustion)/);
});

test.each([
  ['Redis is away', blindView(), false, 'amba_redis_up 0'],
  ['the view is stale', viewWith(), true, 'amba_view_stale 1'],
])('there are no figures of the pipeline while %s', async (_, view, stale, line) => {
  const text = await scrape(view, stale);
  expect(text).toContain(line);
  expect(text).toContain('amba_healthy 0');
  expect(text).not.toMatch(/amba_(worker|output|backlog)/);
});

test('a tag cannot break out of its label', async () => {
  const text = await scrape(viewWith({ matches: { 'a"} 1\nb\\': 7 } }));
  expect(text).toContain(String.raw`amba_rule_matches_total{tag="a\"} 1\nb\\"} 7`);
});

test('the manual names exactly the metrics that there are', async () => {
  const namesIn = (text) => new Set(text.match(/\bamba_\w+/g));
  const manual = readFileSync(new URL('../../../docs/metrics.md', import.meta.url), 'utf8');
  expect(namesIn(manual)).toEqual(namesIn(await scrape(troubledView())));
});
