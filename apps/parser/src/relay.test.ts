import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { formatOf } from '@amba/formats';
import { RedisError } from '@amba/redis';
import { activityOf, Relay } from './relay.ts';

const tweet = (id, tag = 'kept') =>
  JSON.stringify({ data: { id, text: '' }, matching_rules: [{ id: '1', tag }] });
const entry = (id, ...lines) => ({
  id,
  lines: lines.map((line) => Buffer.from(line)),
  origin: 'live',
  receivedAt: 0,
});

/** A relay between fakes. It stops once the batches are taken. */
function rig(batches, toRecord = ({ tweet }) => tweet.id) {
  const stop = new AbortController();
  const [events, settled, seen] = [[], [], new Set()];
  const queue = {
    rewind: vi.fn(),
    rescue: vi.fn(async () => 0),
    take: vi.fn(async () => batches.shift() ?? (stop.abort(), [])),
    takeAhead: vi.fn(async () => []),
    takeIntent: vi.fn(),
    claim: vi.fn(async ({ tweets: claims }) => {
      const isRepeat = ({ key }) => seen.has(key) || !seen.add(key);
      return new Set(claims.flatMap((claim, at) => (isRepeat(claim) ? [at] : [])));
    }),
    settle: vi.fn(async (settlement) => {
      events.push(`settle ${settlement.entries.map(({ id }) => id)}`);
      settled.push(settlement);
    }),
  };
  const output = {
    maintain: vi.fn(async () => ({ name: 'there' })),
    plan: vi.fn(async () => ({ place: 'next', maxBytes: 1000 })),
    write: vi.fn(async ({ keys }, records) => {
      events.push(`write ${records.map(({ value }) => value)}`);
      return { stored: keys, refused: [] };
    }),
    close: vi.fn(async () => {}),
  };
  const ports = {
    queue,
    letters: { makeRoom: async () => {} },
    loadFormat: vi.fn(async () => formatOf(toRecord)),
    openOutput: vi.fn(async () => output),
    keeper: { declare: vi.fn(async () => {}), repeatWindow: 9 },
    tags: { accepts: (tweet) => tweet.matching_rules[0].tag === 'kept', refresh: async () => {} },
    loop: { expect: vi.fn(), sleep: vi.fn(async () => {}) },
    log: pino({ enabled: false }),
    now: () => Date.now(),
    explain: ({ message }) => message,
    signal: stop.signal,
  };
  const settings = { upkeepEveryMs: 1e6, goneAfterMs: 1e6, longestStepMs: 1000 };
  return { relay: new Relay('out', settings, ports), ...ports, output, events, settled, stop };
}

test('accounts for every line, and acknowledges last', async () => {
  const lines = [
    tweet('1'),
    tweet('1'),
    tweet('2', 'other'),
    '{"cut',
    '{"limit":{"track":1}}',
    tweet('3'),
  ];
  const forAnother = { ...entry('b', tweet('4')), output: 'another' };
  const { relay, events, settled, output } = rig(
    [[entry('a', ...lines), forAnother]],
    ({ tweet }) => {
      if (tweet.id === '3') throw new Error('no threes');
      return tweet.id;
    },
  );
  await relay.run();
  expect(events).toEqual(['write 1', 'settle a,b']);
  expect(settled[0]).toMatchObject({
    counts: { delivered: 1, repeats: 1, skipped: 1, 'notice:limit': 1, 'rule:kept': 3 },
    deadLetters: [
      { id: 'a.3', output: undefined },
      { id: '3.out', reason: 'tweet 3: the transformer failed: no threes' },
    ],
  });
  expect(output.close).toHaveBeenCalled();
});

test('a refused record becomes a dead letter, and its tweet may come again', async () => {
  const { relay, output, settled } = rig([[entry('a', tweet('1'), tweet('2'))]]);
  output.write.mockResolvedValueOnce({
    stored: ['1'],
    refused: [{ key: '2', reason: 'too large' }],
  });
  await relay.run();
  expect(settled).toMatchObject([
    { counts: { delivered: 1 }, released: ['2'], deadLetters: [{ reason: 'too large' }] },
  ]);
});

test('an outage is reported and waited out, and makes no dead letter', async () => {
  const { relay, output, loop, settled } = rig([[entry('a', tweet('1'))]]);
  for (let n = 0; n < 8; n++) output.write.mockRejectedValueOnce(new Error('away'));
  const activities = [];
  loop.sleep.mockImplementation(async () => activities.push(structuredClone(activityOf([relay]))));
  await relay.run();
  expect(loop.sleep.mock.calls.flat()).toEqual([50, 100, 200, 400, 800, 1600, 2000, 2000]);
  expect(activities[7]).toMatchObject({
    state: 'waiting',
    outputs: { out: { failure: { message: 'away' } } },
  });
  expect(settled).toMatchObject([{ counts: { delivered: 1 }, deadLetters: [] }]);
  expect(activityOf([relay]).state).toBe('idle');
});

test('a stop during an outage acknowledges nothing', async () => {
  const { relay, output, loop, events, stop } = rig([[entry('a', tweet('1'))]]);
  output.write.mockRejectedValue(new Error('away'));
  loop.sleep.mockImplementation(async () => stop.abort());
  await relay.run();
  expect(events).toEqual([]);
});

test('takes nothing while its format or its output is unusable', async () => {
  const { relay, output, loadFormat, queue, loop } = rig([]);
  loadFormat.mockRejectedValueOnce(new Error('no such module'));
  output.maintain.mockRejectedValueOnce(new Error('away'));
  loop.sleep.mockImplementation(async () => expect(queue.take).not.toHaveBeenCalled());
  await relay.run();
  expect(loop.sleep).toHaveBeenCalledTimes(2);
});

test('after a failure of Redis it declares its outputs again, and takes from no other parser yet', async () => {
  const { relay, queue, keeper } = rig([]);
  keeper.declare.mockRejectedValueOnce(new RedisError('away'));
  queue.take.mockRejectedValueOnce(new RedisError('NOGROUP'));
  await relay.run();
  expect(keeper.declare).toHaveBeenCalledTimes(3);
  expect(queue.rewind.mock.invocationCallOrder.at(-1)).toBeGreaterThan(
    queue.take.mock.invocationCallOrder[0],
  );
  expect(queue.rescue).not.toHaveBeenCalled();
});

test('a batch that was mapped ahead is written only after the one before is acknowledged', async () => {
  const { relay, queue, events } = rig([[entry('a', tweet('1'))]]);
  queue.takeAhead.mockResolvedValueOnce([entry('b', tweet('2'))]);
  await relay.run();
  expect(events).toEqual(['write 1', 'settle a', 'write 2', 'settle b']);
});

test('a batch that another parser has taken over is neither written nor acknowledged', async () => {
  const { relay, queue, events } = rig([[entry('a', tweet('1'))], [entry('b', tweet('2'))]]);
  queue.claim.mockResolvedValueOnce(undefined);
  await relay.run();
  expect(events).toEqual(['write 2', 'settle b']);
});

test('waiting for an answer is progress until the answer is overdue', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: 0 });
  onTestFinished(() => vi.useRealTimers());
  const { relay, output, openOutput, loop } = rig([[entry('a', tweet('1'))]]);
  const seen = [];
  output.write.mockImplementationOnce(async ({ keys }) => {
    openOutput.mock.calls[0][0].onRequest(60_000);
    for (const at of [45_000, 90_000]) seen.push((vi.setSystemTime(at), relay.report.progressAt));
    return { stored: keys, refused: [] };
  });
  await relay.run();
  expect(seen).toEqual([45_000, 60_000]);
  expect(loop.expect).toHaveBeenCalledWith(60_000);
});

test('reports a destination that cannot prevent repeats', async () => {
  const { relay, output } = rig([]);
  output.maintain.mockResolvedValue({ name: 'there', atLeastOnce: 'refused' });
  await relay.run();
  expect(activityOf([relay]).outputs.out.atLeastOnce).toBe('refused');
});
