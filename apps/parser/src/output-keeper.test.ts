import { expect, onTestFinished, test, vi } from 'vitest';
import { OutputKeeper } from './output-keeper.ts';

const settings = { repeatWindow: 500_000, retireOutputsAfter: 600_000 };

test.each([
  [0, 500_000],
  [2 ** 30, 500_000],
  [256 * 2 ** 20, 186_414],
])('with %d bytes of Redis, two outputs remember %d tweets each', async (bytes, window) => {
  const ports = { declare: async () => {}, memoryLimit: async () => bytes };
  const keeper = new OutputKeeper(2, settings, ports);
  await keeper.tend();
  expect(keeper.repeatWindow).toBe(window);
});

test('no output is retired until Redis has been in reach for the whole period', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const declare = vi.fn(async () => {});
  const keeper = new OutputKeeper(1, settings, { declare, memoryLimit: async () => 0 });
  await keeper.tend();
  vi.advanceTimersByTime(600_001);
  declare.mockRejectedValueOnce(new Error('away'));
  await expect(keeper.tend()).rejects.toThrow('away');
  await keeper.tend();
  vi.advanceTimersByTime(600_001);
  await keeper.tend();
  expect(declare.mock.calls.flat()).toEqual([0, 600_000, 0, 600_000]);
});
