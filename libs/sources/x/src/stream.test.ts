import { PassThrough } from 'node:stream';
import { expect, it, onTestFinished, vi } from 'vitest';
import { listen } from './stream.ts';

function connection() {
  const body = new PassThrough();
  const heard = { lines: [], tweets: 0, cut: 0, hungUp: false };
  const stream = { body, hangUp: () => (heard.hungUp = true) };
  async function hear() {
    for await (const read of listen(stream, 30_000, new AbortController().signal)) {
      heard.lines.push(...read.lines.map(String));
      heard.tweets += read.tweets;
      if (read.cutLine) heard.cut++;
    }
  }
  return { body, heard, ended: hear().catch((failure) => failure) };
}

it('gives the same lines wherever the bytes are split', async () => {
  const lines = ['{"data":{"id":"1","text":"🧬\u2028é"}}', '{"limit":1}', '{ "x":1, "data":{}}'];
  const bytes = Buffer.from(`${lines[0]}\r\n\r\n${lines[1]}\r\n${lines[2]}\r\n`);
  for (let offset = 0; offset <= bytes.length; offset++) {
    const { body, heard, ended } = connection();
    body.write(bytes.subarray(0, offset));
    body.end(bytes.subarray(offset));
    await ended;
    expect(heard).toEqual({ lines, tweets: 2, cut: 0, hungUp: true });
  }
});

it.each([
  ['counts half a line', '{"data":{"id', [], 1],
  ['keeps a whole tweet that lacks only its line end', '{"data":{}}', ['{"data":{}}'], 0],
])('at the end it %s', async (_, rest, lines, cut) => {
  const { body, heard, ended } = connection();
  body.end(rest);
  await ended;
  expect(heard).toMatchObject({ lines, cut });
});

it('keeps what was buffered when a paused connection is cut', async () => {
  const { body, heard, ended } = connection();
  body.pause().write('{"data":1}\r\n{"data":2}\r\n');
  body.destroy(new Error('reset'));
  expect((await ended).kind).toBe('closed');
  expect(heard.tweets).toBe(2);
});

it('lives on keep-alives 22 s apart, and hangs up after 30 s without one', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const { body, heard, ended } = connection();
  for (let period = 0; period < 10; period++) {
    await vi.advanceTimersByTimeAsync(22_000);
    body.write('\r\n');
    await new Promise(setImmediate);
  }
  expect(heard).toMatchObject({ hungUp: false, tweets: 0 });
  await vi.advanceTimersByTimeAsync(30_000);
  expect((await ended).kind).toBe('silence');
  expect(heard.hungUp).toBe(true);
});
