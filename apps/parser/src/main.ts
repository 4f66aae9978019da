import { kindOf, loadFormat, outputContext } from '@amba/outputs';
import { Connection, declareOutputs, OutputQueue, readServerInfo } from '@amba/redis';
import { runWorker } from '@amba/worker';
import { OutputKeeper } from './output-keeper.ts';
import { activityOf, BLOCK_MS, Relay } from './relay.ts';

await runWorker(async (worker) => {
  const { config, redis, signal } = worker;
  const { checkEvery, stallAfter } = config.monitor;
  const names = Object.keys(config.outputs);
  const keeper = new OutputKeeper(names.length, config.parser, {
    declare: (retireAfterMs) => declareOutputs(redis, names, retireAfterMs),
    memoryLimit: async () => (await readServerInfo(redis)).limitBytes,
  });
  const timing = {
    upkeepEveryMs: 2 * checkEvery,
    goneAfterMs: stallAfter,
    longestStepMs: Math.max(config.kafka.timeoutMs, config.redis.timeout + BLOCK_MS),
  };
  const relays = Object.entries(config.outputs).map(
    ([name, { tags, transformer, destination }]) =>
      new Relay(
        name,
        { tags, ...timing },
        {
          ...worker.common,
          queue: new OutputQueue(new Connection(config, BLOCK_MS), name, worker.id),
          loadFormat: () => loadFormat(transformer),
          openOutput: (context) =>
            kindOf(destination).open(destination, { ...outputContext(config), ...context }),
          keeper,
          loop: worker.loop(),
          log: worker.log.child({ output: name }),
          signal,
        },
      ),
  );
  worker.activity = () => activityOf(relays);

  const tendEveryMs = Math.min(5 * checkEvery, config.parser.retireOutputsAfter / 3);
  await Promise.all([
    worker.loop().repeat(tendEveryMs, 'cannot declare the outputs', () => keeper.tend()),
    ...relays.map((relay) => relay.run()),
  ]);
});
