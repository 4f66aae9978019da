import { Command, InvalidArgumentError } from 'commander';
import { FAULT_NAMES } from './faults/index.ts';
import { describeRound, report } from './report.ts';
import { runChaos } from './run.ts';
import { schedule } from './schedule.ts';

/** The simulator's ledger holds 2,000,000 tweets and 10,000 attempts to connect. */
const MOST = { seed: 2 ** 31, faults: 3000, rate: 200 };

function upTo(most: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  };
}

const command = new Command('npm run chaos --')
  .description('Runs the collector through seeded faults, and checks what it delivered.')
  .option('--seed <number>', 'decides the faults and the tweets', upTo(MOST.seed), 1)
  .option('--faults <number>', 'at least this many faults', upTo(MOST.faults), 1000)
  .option('--rate <number>', 'tweets a second, besides the bursts', upTo(MOST.rate), 10)
  .option('--only <pattern>', 'only the faults whose names match', '')
  .parse();
const { seed, faults, rate, only } = command.opts<typeof MOST & { only: string }>();
const kinds = FAULT_NAMES.filter((name) => new RegExp(only, 'i').test(name));
if (kinds.length === 0) command.error(`No fault matches. They are: ${FAULT_NAMES.join('; ')}`);

const stop = new AbortController();
for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, () => stop.abort());

try {
  const result = await runChaos({
    seed,
    faults,
    tweetsPerSecond: rate,
    rounds: schedule(seed, kinds),
    emulateMachine: true,
    keepEvidence: true,
    signal: stop.signal,
    onRound(played, soFar) {
      console.error(`${new Date().toISOString()} ${soFar}/${faults} ${describeRound(played)}`);
    },
  });
  console.log(report(result));
  if (result.broken.length > 0) process.exitCode = 1;
} catch (error) {
  if (!stop.signal.aborted) throw error;
  console.error('Stopped before the end.');
  process.exitCode = 1;
}
