import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { collectionOutput } from '@amba/collection';
import { readTopic, sharedKafka, tempDir, intend, writeAll } from '@amba/testing';
import { OUTPUT_KINDS, outputContext } from './index.ts';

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
  async collection() {
    const folder = join(tempDir(), 'out');
    const path = join(folder, 'c.sqlite');
    async function read() {
      const database = new DatabaseSync(path, { timeout: 5000 });
      const rows = database.prepare('SELECT CAST(line AS TEXT) AS line FROM other_lines').all();
      database.close();
      return rows.map(({ line }) => line);
    }
    const interrupt = () => (writeFileSync(folder, ''), () => rmSync(folder));
    return { settings: { path }, brokers: [], read, interrupt };
  },
};

const KINDS = { ...OUTPUT_KINDS, collection: collectionOutput };

const records = (...keys) => keys.map((key) => ({ key, value: `tweet ${key}` }));
const values = (...keys) => keys.map((key) => `tweet ${key}`);

describe.each(Object.keys(KINDS))('the %s output', (name) => {
  async function rig() {
    const { settings, brokers, ...rest } = await RIGS[name]();
    const kind = KINDS[name];
    const destination = kind.settings?.parse(settings) ?? settings;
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
    expect(
      await writeAll(
        output,
        batch.map((value, at) => ({ key: `${at}`, value })),
      ),
    ).toEqual([]);
    expect(await output.write(await intend(output, []), [])).toEqual({ stored: [], refused: [] });
    await writeAll(output, records('4'));
    expect(await read()).toEqual(['één 😀', 'two', 'three', 'tweet 4']);
  });

  test('is shared by several parsers', async () => {
    const { open, read } = await rig();
    await Promise.all(['1', '2', '3'].map(async (key) => writeAll(await open(), records(key))));
    expect((await read()).sort()).toEqual(values('1', '2', '3'));
  });

  test('rejects during an outage, and stores the same records once after it', async () => {
    const { open, read, interrupt } = await rig();
    const [output, batch, mend] = [await open(), records('1', '2'), interrupt()];
    await expect(output.maintain()).rejects.toThrow();
    await expect(writeAll(output, batch)).rejects.toThrow();
    mend();
    expect(await writeAll(output, batch)).toEqual([]);
    expect(await read()).toEqual(values('1', '2'));
  });

  describe('stores an intent exactly once', () => {
    const batch = records('1', '2', '3');
    const all = { stored: ['1', '2', '3'], refused: [] };
    /** The first parser has written before, and has planned the batch. The second reads the plan from JSON. */
    async function planned() {
      const { open, read } = await rig();
      const first = await open();
      await writeAll(first, records('0'));
      const intent = await intend(first, batch);
      const kept = () => JSON.parse(JSON.stringify(intent));
      return { open, first, intent, kept, read: async () => (await read()).sort() };
    }
    /** As a parser does: what the intent did not store gets a new plan. */
    async function finish(output, intent, given = batch) {
      const { stored } = await output.write(intent, given);
      await writeAll(
        output,
        given.filter(({ key }) => !stored.includes(key)),
      );
      return stored;
    }

    test('when its own parser writes it twice', async () => {
      const { first, intent, kept, read } = await planned();
      for (const each of [intent, intent, kept()])
        expect(await first.write(each, batch)).toEqual(all);
      await writeAll(first, records('4', '5', '6'));
      expect(await read()).toEqual(values(...'0123456'));
    });

    test.each([true, false])('when its parser is gone (written: %s)', async (written) => {
      const { open, first, intent, kept, read } = await planned();
      if (written) await first.write(intent, batch);
      await first.close();
      // Its successor is quicker to write other records than the parser that takes over.
      await writeAll(await open(), records('4', '5', '6'));
      await finish(await open(), kept());
      expect(await read()).toEqual(values(...'0123456'));
    });

    test('when its parser wakes late', async () => {
      const { open, first, intent, kept, read } = await planned();
      const second = await open();
      expect(['held', all]).toContainEqual(await second.write(kept(), batch));
      expect(await first.write(intent, batch)).toEqual(all);
      expect(await second.write(kept(), batch)).toEqual(all);
      expect(await read()).toEqual(values(...'0123'));
    });

    test('when its parser has since written much more', async () => {
      const { open, first, intent, kept, read } = await planned();
      await first.write(intent, batch);
      for (const key of '456789') await writeAll(first, records(key));
      expect(await (await open()).write(kept(), batch)).toEqual(all);
      expect(await read()).toEqual(values(...'0123456789'));
    });

    test.each(['plan', 'maintain'])(
      'when its parser gives it up at a %s, and writes as many others',
      async (call) => {
        const { open, first, kept, read } = await planned();
        await first[call]();
        await finish(await open(), kept());
        await writeAll(first, records('4', '5', '6'));
        expect(await read()).toEqual(values(...'0123456'));
      },
    );

    // The collection has no format.
    test.skipIf(name === 'collection').each([
      [true, '0123'],
      [false, '013'],
    ])('when the format now leaves a record out (written: %s)', async (written, keys) => {
      const { open, first, intent, kept, read } = await planned();
      if (written) await first.write(intent, batch);
      await first.close();
      const stored = await finish(await open(), kept(), records('1', '3'));
      expect(stored.includes('2')).toBe(written);
      expect(await read()).toEqual(values(...keys));
    });
  });

  test('names its destination alike for all parsers, and unlike another', async () => {
    const [one, other] = [await rig(), await rig()];
    const states = [];
    for (const { open } of [one, one, other]) states.push(await (await open()).maintain());
    expect(states[0]).toEqual({ name: states[1].name });
    expect(states[2].name).not.toBe(states[0].name);
  });

  test('takes nothing once it is closed', async () => {
    const output = await (await rig()).open();
    await output.maintain();
    await output.close();
    await expect(writeAll(output, records('1'))).rejects.toThrow('closed');
  });

  test('passes its check, which writes nothing', async () => {
    const { open, read, check } = await rig();
    await (await open()).maintain();
    expect(await check()).toHaveProperty('ok');
    expect(await read()).toEqual([]);
  });
});
