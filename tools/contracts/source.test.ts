// What every adapter of the Source port must do. A new source adds one rig.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { archiveSource } from '@amba/archives';
import { parseConfig, xSettings } from '@amba/config';
import { startSimulator, tempDir } from '@amba/testing';
import { XStream } from '@amba/x';
import { describe, expect, it, onTestFinished, vi } from 'vitest';

/** Each rig gives a source that has these lines to give, and `start`, to call after a first read. */
const RIGS = {
  async x(lines) {
    const x = await startSimulator({ keepAliveMs: 50 });
    onTestFinished(() => x.stop());
    await x.addRules([{ value: 'cats' }]);
    const variables = { TWITTER_API_URL: x.url, TWITTER_BEARER_TOKEN: x.token };
    const settings = xSettings(parseConfig({ variables, settings: {}, origin: '', baseDir: '/' }));
    const source = new XStream(settings, console);
    return { source, live: true, start: () => x.sendLines(lines) };
  },
  async archives(lines) {
    const file = join(tempDir(), 'tweets.jsonl');
    writeFileSync(file, lines.join('\r\n\r\n'));
    const findings = new Proxy({}, { get: () => vi.fn() });
    return { source: archiveSource([file], () => findings), live: false, start() {} };
  },
};

const LINES = Array.from({ length: 2000 }, (_, index) =>
  JSON.stringify({ data: { id: `${index + 1}`, text: `🧬\u2028é ${'x'.repeat(index % 700)}` } }),
);

describe.each(Object.entries(RIGS))('the source %s', (_, rig) => {
  async function readUntil(tweets) {
    const { source, live, start } = await rig(LINES);
    const [stop, reads] = [new AbortController(), []];
    let seen = 0;
    for await (const read of source.read(stop.signal)) {
      if (reads.push(read) === 1) await start();
      if ((seen += read.tweets) >= tweets) stop.abort();
    }
    return { reads, live, seen, lines: reads.flatMap((read) => read.lines.map(String)) };
  }

  it('gives every line whole, unchanged and in order, and counts the tweets', async () => {
    const { lines, seen } = await readUntil(LINES.length);
    expect([lines, seen]).toEqual([LINES, LINES.length]);
  });

  it('ends without an error when it is stopped, and never gives part of a line', async () => {
    const { lines } = await readUntil(1);
    expect(lines.length).toBeGreaterThan(0);
    expect(lines).toEqual(LINES.slice(0, lines.length));
  });

  it('gives nothing if it was stopped before it began', async () => {
    const { source } = await rig(LINES);
    for await (const read of source.read(AbortSignal.abort())) expect.fail(`gave ${read.lines}`);
  });

  it('covers one unbroken time if it is live, and none otherwise', async () => {
    const startedAt = Date.now();
    const { reads, live } = await readUntil(LINES.length);
    const covered = reads.flatMap(({ coverage }) => coverage ?? []);
    expect(covered).toHaveLength(live ? reads.length : 0);
    for (const [index, { from, until }] of covered.entries()) {
      expect(from).toBe(covered[index - 1]?.until ?? Math.max(from, startedAt));
      expect([from <= until, until <= Date.now()]).toEqual([true, true]);
    }
  });
});
