import { Overflow } from '@amba/dead-letters';
import { collectionOutput } from '@amba/collection';
import { keptCollection } from '@amba/config';
import { kindOf, loadFormat, outputContext } from '@amba/outputs';
import { COLLECTION } from '@amba/ports';
import { Connection, declareOutputs, OutputQueue, readServerInfo, tagStore } from '@amba/redis';
import { packRules } from '@amba/rules';
import { runWorker } from '@amba/worker';
import { CANNOT_MOVE_LETTERS, letterKeeping } from './letter-keeping.ts';
import { CollectionQueue } from './collection-queue.ts';
import { OutputKeeper } from './output-keeper.ts';
import { activityOf, BLOCK_MS, Relay } from './relay.ts';
import { TagFilter } from './tag-filter.ts';

await runWorker(async (worker) => {
  const { config, redis, signal } = worker;
  const { checkEvery, stallAfter } = config.monitor;
  const names = Object.keys(config.outputs);
  const collection = keptCollection(config);
  const declared = collection ? [...names, COLLECTION] : names;
  const keeper = new OutputKeeper(names.length, config.parser, {
    declare: (retireAfterMs) => declareOutputs(redis, declared, retireAfterMs),
    memoryLimit: async () => (await readServerInfo(redis)).limitBytes,
  });
  const timing = {
    upkeepEveryMs: 2 * checkEvery,
    goneAfterMs: stallAfter,
    longestStepMs: Math.max(config.kafka.timeoutMs, config.redis.timeout + BLOCK_MS),
  };
  // Dead letters are large, and must not hold up the heartbeat's connection.
  const bulk = new Connection(config);
  const overflow = new Overflow(bulk, config);
  const tagSettings = {
    configured: packRules(config.rules, config.x),
    otherTags: config.otherTags,
  };
  const relays = Object.entries(config.outputs).map(
    ([name, { tags, transformer, destination }]) =>
      new Relay(name, timing, {
        ...worker.common,
        queue: new OutputQueue(new Connection(config, BLOCK_MS), name, worker.id),
        letters: letterKeeping(name, bulk, overflow, worker.common),
        loadFormat: (watcher) => loadFormat(transformer, watcher),
        openOutput: (context) =>
          kindOf(destination).open(destination, { ...outputContext(config), ...context }),
        keeper,
        tags: new TagFilter({ name, tags }, tagSettings, tagStore(redis, name)),
        loop: worker.loop(),
        log: worker.log.child({ output: name }),
        signal,
      }),
  );
  if (collection) {
    const relay = new Relay(COLLECTION, timing, {
      ...worker.common,
      queue: new CollectionQueue(new Connection(config, BLOCK_MS), COLLECTION, worker.id),
      letters: letterKeeping(COLLECTION, bulk, overflow, worker.common),
      loadFormat: () => loadFormat({ format: 'raw' }),
      openOutput: (context) =>
        collectionOutput.open(collection, { ...outputContext(config), ...context }),
      keeper,
      tags: { accepts: () => true, refresh: () => Promise.resolve() },
      loop: worker.loop(),
      log: worker.log.child({ output: COLLECTION }),
      signal,
    });
    relays.push(relay);
  }
  worker.activity = () => activityOf(relays);

  const tendEveryMs = Math.min(5 * checkEvery, config.parser.retireOutputsAfter / 3);
  const moving = worker.loop();
  await Promise.all([
    moving.repeat(tendEveryMs, CANNOT_MOVE_LETTERS, () => overflow.tend(() => moving.expect(0))),
    worker.loop().repeat(tendEveryMs, 'cannot declare the outputs', () => keeper.tend()),
    ...relays.map((relay) => relay.run()),
  ]);
});
