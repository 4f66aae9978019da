import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Leadership, Loop, recurring } from './index.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

describe('a loop', () => {
  function loop() {
    const [stop, log] = [new AbortController(), { warn: vi.fn() }];
    return { stop, log, loop: new Loop(15_000, stop.signal, log) };
  }

  it('is overdue after the stall limit, unless it announced a longer step', async () => {
    const [plain, patient] = [loop().loop, loop().loop];
    patient.expect(60_000);
    await vi.advanceTimersByTimeAsync(16_000);
    expect([plain.dueInMs, patient.dueInMs]).toEqual([-1000, 46_000]);
  });

  it('is not overdue in a planned sleep, which a stop ends at once', async () => {
    const { loop: sleeper, stop } = loop();
    const slept = sleeper.sleep(300_000);
    await vi.advanceTimersByTimeAsync(299_000);
    expect(sleeper.dueInMs).toBe(3000);
    stop.abort();
    await slept;
    expect(vi.getTimerCount()).toBe(0);
  });

  it('repeats a chore that fails, and is overdue when the chore hangs', async () => {
    const { loop: repeater, log } = loop();
    const chore = vi.fn(() => new Promise(() => undefined));
    chore.mockRejectedValueOnce(new Error('no Redis'));
    void repeater.repeat(1000, 'cannot', chore);
    await vi.advanceTimersByTimeAsync(20_000);
    expect(chore).toHaveBeenCalledTimes(2);
    expect(log.warn.mock.calls).toEqual([[{ cause: 'no Redis', times: 1 }, 'cannot']]);
    expect(repeater.dueInMs).toBe(-4000);
  });
});

it('logs a recurring failure at once, and then once a minute with its count', () => {
  const log = { warn: vi.fn() };
  const warn = recurring(log, 'cannot');
  for (let second = 0; second <= 120; second++, vi.advanceTimersByTime(1000)) warn('why');
  expect(log.warn.mock.calls.map(([{ times }]) => times)).toEqual([1, 60, 60]);
});

describe('leadership', () => {
  /** Its lease answers as told, and then always says yes. An error is an outage of Redis. */
  function leadership(...answers) {
    vi.advanceTimersByTime(1);
    async function hold() {
      const answer = answers.shift() ?? true;
      if (answer instanceof Error) throw answer;
      return answer;
    }
    return new Leadership({ lengthMs: 15_000, hold });
  }

  it('stays with the leader while Redis is away', async () => {
    const leader = leadership(true, new Error('away'));
    await leader.renew();
    await expect(leader.renew()).rejects.toThrow('away');
    expect([leader.held, await leader.renew()]).toEqual([true, true]);
  });

  it('is not contested by a spare until the leader has had time to renew', async () => {
    const spare = leadership(false, new Error('away'));
    await spare.renew();
    await expect(spare.renew()).rejects.toThrow('away');
    expect(await spare.renew()).toBe(false);
    vi.advanceTimersByTime(15_000);
    expect(await spare.renew()).toBe(true);
  });
});
