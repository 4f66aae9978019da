import { Overflow } from '@amba/dead-letters';
import { collectionOutput } from '@amba/collection';
import { keptCollection } from '@amba/config';
import { kindOf, loadFormat, outputContext } from '@amba/outputs';
import { COLLECTION } from '@amba/ports';
import {
  Connection,
  declareOutputs,
  findQueues,
  OutputQueue,
  readServerInfo,
  tagStore,
} from '@amba/redis';
import { packRules } from '@amba/rules';
import { recurring, runWorker } from '@amba/worker';
import { CANNOT_MOVE_LETTERS, letterKeeping } from './letter-keeping.ts';
import { CollectionQueue } from './collection-queue.ts';
import { OutputKeeper } from './output-keeper.ts';
import { QueueFinder } from './queue-finder.ts';
import { activityOf, BLOCK_MS, Relay } from './relay.ts';
import { TagFilter } from './tag-filter.ts';

const CANNOT_DECLARE = 'cannot declare the outputs';
const RETRY_MS = 250;

await runWorker(async (worker) => {
  const { config, redis, signal } = worker;
  const { checkEvery, stallAfter } = config.monitor;
  const names = Object.keys(config.outputs);
  const collection = keptCollection(config);
  let restart!: (reason: Error) => void;
  const restarted = new Promise<never>((_, reject) => (restart = reject));
  const finder = new QueueFinder(config.outputs, (outputs) => findQueues(redis, outputs), restart);
  const keeper = new OutputKeeper(names.length, config.parser, {
    async declare(retireAfterMs) {
      const queues = await finder.find();
      await declareOutputs(redis, collection ? [...queues, COLLECTION] : queues, retireAfterMs);
    },
    memoryLimit: async () => (await readServerInfo(redis)).limitBytes,
  });
  const declaring = worker.loop();
  const warn = recurring(worker.log, CANNOT_DECLARE);
  while (finder.queues.size === 0) {
    if (signal.aborted) return;
    declaring.expect(config.redis.timeout);
    await finder.find().catch((error: unknown) => {
      warn(worker.explain(error));
      return declaring.sleep(RETRY_MS);
    });
  }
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
    ([name, { tags, transformer, destination }]) => {
      const queue = finder.queues.get(name)!;
      return new Relay(queue, timing, {
        ...worker.common,
        queue: new OutputQueue(new Connection(config, BLOCK_MS), queue, worker.id),
        letters: letterKeeping(queue, bulk, overflow, worker.common),
        loadFormat: (watcher) => loadFormat(transformer, watcher),
        openOutput: (context) =>
          kindOf(destination).open(destination, { ...outputContext(config), ...context }),
        keeper,
        tags: new TagFilter({ name, tags }, tagSettings, tagStore(redis, queue)),
        loop: worker.loop(),
        log: worker.log.child({ output: name }),
        signal,
      });
    },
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
  const running = Promise.all([
    moving.repeat(tendEveryMs, CANNOT_MOVE_LETTERS, () => overflow.tend(() => moving.expect(0))),
    declaring.repeat(tendEveryMs, CANNOT_DECLARE, () => keeper.tend()),
    ...relays.map((relay) => relay.run()),
  ]);
  await Promise.race([running, restarted]);
});
