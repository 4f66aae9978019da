import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readTopic, sharedKafka, tempDir } from '@amba/testing';
import { kindOf, OUTPUT_KINDS, outputContext } from './index.ts';

/** For each kind: a new destination, a way to read it without our code, and an outage. */
const RIGS = {
  async kafka() {
    const [{ brokers }, topic] = [await sharedKafka(), randomUUID()];
    const list = [brokers];
    return {
      settings: { topic, partitions: 1 },
      brokers: list,
      read: async () => (await readTopic(brokers, topic)).map(({ value }) => value),
      interrupt: () => ((list[0] = '127.0.0.1:1'), () => (list[0] = brokers)),
    };
  },
  async file() {
    const folder = join(tempDir(), 'out');
    const lines = (name) => readFileSync(join(folder, name), 'utf8').split('\n').slice(0, -1);
    const names = () => (existsSync(folder) ? readdirSync(folder) : []);
    return {
      settings: { path: join(folder, 'a.txt') },
      brokers: [],
      read: async () => names().flatMap((name) => (name.startsWith('.') ? [] : lines(name))),
      interrupt: () => (writeFileSync(folder, ''), () => rmSync(folder)),
    };
  },
};

const records = (...keys) => keys.map((key) => ({ key, value: `tweet ${key}` }));
const values = (...keys) => keys.map((key) => `tweet ${key}`);

describe.each(Object.keys(OUTPUT_KINDS))('the %s output', (name) => {
  async function rig() {
    const { settings, brokers, ...rest } = await RIGS[name]();
    const destination = { kind: name, ...OUTPUT_KINDS[name].settings.parse(settings) };
    const kind = kindOf(destination);
    const context = outputContext({ kafka: { brokers, timeoutMs: 15_000 } });
    async function open() {
      const output = await kind.open(destination, context);
      onTestFinished(() => output.close());
      return output;
    }
    return { ...rest, open, check: () => kind.check(destination, context) };
  }

  test('stores text, bytes and pieces, in order', async () => {
    const { open, read } = await rig();
    const output = await open();
    await output.maintain();
    const batch = ['één 😀', Buffer.from('two'), ['th', Buffer.from('ree')]];
    expect(await output.write(batch.map((value, at) => ({ key: `${at}`, value })))).toEqual([]);
    expect(await output.write([])).toEqual([]);
    await output.write(records('4'));
    expect(await read()).toEqual(['één 😀', 'two', 'three', 'tweet 4']);
  });

  test('is shared by several parsers', async () => {
    const { open, read } = await rig();
    await Promise.all(['1', '2', '3'].map(async (key) => (await open()).write(records(key))));
    expect((await read()).sort()).toEqual(values('1', '2', '3'));
  });

  test('rejects during an outage, and stores the same records once after it', async () => {
    const { open, read, interrupt } = await rig();
    const [output, batch, mend] = [await open(), records('1', '2'), interrupt()];
    await expect(output.maintain()).rejects.toThrow();
    await expect(output.write(batch)).rejects.toThrow();
    mend();
    expect(await output.write(batch)).toEqual([]);
    expect(await read()).toEqual(values('1', '2'));
  });

  test('takes nothing once it is closed', async () => {
    const output = await (await rig()).open();
    await output.maintain();
    await output.close();
    await expect(output.write(records('1'))).rejects.toThrow('closed');
  });

  test('passes its check, which writes nothing', async () => {
    const { open, read, check } = await rig();
    await (await open()).maintain();
    expect(await check()).toHaveProperty('ok');
    expect(await read()).toEqual([]);
  });
});
