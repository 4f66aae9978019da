import { describeError } from '@amba/common';
import { Command, InvalidArgumentError, Option } from 'commander';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { isIPv6, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { rateSchema } from './control.ts';
import { generate } from './generate.ts';
import { replayBytes } from './replay.ts';
import { simulatorServer } from './server.ts';
import { Simulation, type Options } from './simulation.ts';

export type Flags = Omit<Options, 'replay'> & {
  port: number;
  host: string;
  rate: number;
  replay?: string;
};

function number(schema: z.ZodType<number>): (text: string) => number {
  return (text) => {
    const { data, error } = schema.safeParse(Number(text));
    if (error) throw new InvalidArgumentError(error.issues[0]!.message);
    return data;
  };
}

async function serve({ port, host, rate, replay: file, ...options }: Flags): Promise<void> {
  const replay = file === undefined ? undefined : replayBytes(await readFile(file));
  const simulation = new Simulation({ ...options, replay });
  const server = simulatorServer(simulation).listen(port, host);
  await once(server, 'listening');
  simulation.stream.setRate(rate);

  const { port: chosen } = server.address() as AddressInfo;
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${chosen}`;
  // As a container's first process, Node has no default response to these signals.
  for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, () => process.exit());
  if (!process.send) console.log(url);
  else if (process.connected) process.send({ url });
  else process.exit();
}

const whole = number(z.int().min(0));
const program = new Command('simulator')
  .description("A stand-in for X's API, with synthetic tweets and faults on demand.")
  .option('--port <number>', 'port to listen on; 0 picks a free one', whole, 0)
  .option('--host <address>', 'address to listen on', '127.0.0.1')
  .option('--token <text>', 'the bearer token to accept', 'simulator')
  .option('--rate <number>', 'tweets a second', number(rateSchema), 5)
  .option('--seed <number>', 'decides what the tweets say', whole, 1)
  .option('--keep-alive-ms <number>', 'time between keep-alives', number(z.int32().min(1)), 20_000)
  .addOption(
    new Option('--replay <file>', 'send this recording to the first connection').implies({
      rate: 0,
    }),
  )
  .option('--backfill', 'allow backfill_minutes, as an Enterprise plan does', false)
  .option('--gzip', 'compress the stream for clients that accept it', false)
  .addOption(
    new Option('--search-spelling <names>', 'the field names that search takes')
      .choices(['post', 'tweet'])
      .default('post'),
  )
  .option('--cap <number>', 'tweets a month', whole, 3_000_000)
  .option(
    '--time-scale <factor>',
    "multiplies the rate-limit windows and search's lag",
    number(z.number().positive()),
    1,
  )
  .action(serve);

program
  .command('generate')
  .description('write stream lines to standard output')
  .argument('<count>', 'how many', whole)
  .action((count: number) => pipeline(generate(count, program.opts<Flags>().seed), process.stdout));

await program.parseAsync().catch((error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') program.error(`error: ${describeError(error)}`);
});
