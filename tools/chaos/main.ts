import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { report, seconds } from './report.ts';
import { runChaos } from './run.ts';
import { schedule } from './schedule.ts';

/** The simulator's ledger holds 2,000,000 tweets, and a slow run posts more than it was asked to. */
const MOST = { seed: 2 ** 31, faults: 300, tweets: 1_000_000 };
/** About how long a fault takes with its recovery. It spreads the tweets over the whole run. */
const SECONDS_PER_FAULT = 4;
/** What two cores carry with room to catch up. */
const MOST_TWEETS_PER_SECOND = 1000;

function upTo(most: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  };
}

const flags = new Command('npm run chaos --')
  .description('Runs the collector through seeded faults, and checks what it delivered.')
  .option('--seed <number>', 'decides the faults and the tweets', upTo(MOST.seed), 1)
  .option('--faults <number>', 'at least this many faults', upTo(MOST.faults), 200)
  .option('--tweets <number>', 'at least this many tweets', upTo(MOST.tweets), 500_000)
  .parse()
  .opts<typeof MOST>();

const spread = Math.ceil(flags.tweets / flags.faults / SECONDS_PER_FAULT);
const tweetsPerSecond = Math.min(spread, MOST_TWEETS_PER_SECOND);
console.error(`Seed ${flags.seed}, at ${tweetsPerSecond} tweets a second.`);

const stop = new AbortController();
for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, () => stop.abort());

try {
  const result = await runChaos({
    ...flags,
    tweetsPerSecond,
    rounds: schedule(flags.seed),
    signal: stop.signal,
    onRound({ struck, recoveryMs }, faults) {
      const place = `${new Date().toISOString()} ${faults}/${flags.faults}`;
      console.error(`${place} ${struck.join(' + ')}: recovered in ${seconds(recoveryMs)}`);
    },
  });
  console.log(report(result));
  if (result.broken.length > 0) {
    const path = join(mkdtempSync(join(tmpdir(), 'amba-chaos-')), 'workers.log');
    writeFileSync(path, result.log);
    console.log(`The workers' log is in ${path}`);
    process.exitCode = 1;
  }
} catch (error) {
  if (!stop.signal.aborted) throw error;
  console.error('Stopped before the end.');
  process.exitCode = 1;
}
