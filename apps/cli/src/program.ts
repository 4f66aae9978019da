import { VERSION } from '@amba/common';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';

// Each command is loaded only when it runs, which keeps --help and status quick.
type Action = (...args: never[]) => Promise<number | void>;

/** The action gets the command's arguments and options, and may return an exit code. */
function lazily(load: () => Promise<Action>): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    process.exitCode = (await (await load())(...(args as never[]))) ?? 0;
  };
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

const role = (): Argument => new Argument('<role>').choices(['fetcher', 'parser', 'monitor']);
const json = (): Option => new Option('--json', 'print JSON');
const yes = (): Option => new Option('-y, --yes', 'do not ask first');

function withFormat(command: Command): Command {
  return command
    .option(
      '--format <name>',
      'amba-event (the default), raw, text, csv, jsonl, ids, xlsx or parquet',
    )
    .option(
      '--fields <list>',
      'fields or dotted paths, such as created_at,full_text,links; or twarc',
    )
    .option('--delimiter <sign>', 'between the fields: | for text and a comma for csv')
    .option('--bom', 'start CSV with a byte order mark, by which Excel knows UTF-8')
    .option('--no-formula-guard', "in CSV, put no ' before text that starts with @, =, + or -")
    .option('--module <file>', 'your own JavaScript transformer');
}

function withRules(command: Command): Command {
  return command
    .option('--track <terms...>', 'keywords and quoted #hashtags, in place of the configured rules')
    .option('--preset <name>', 'ready-made rules, in place of the configured ones: publishers');
}

function withPipeline(command: Command): Command {
  return withFormat(withRules(command))
    .option('--file <path>', 'write to this file, in place of the configured outputs')
    .option('--parsers <count>', 'how many parsers to run', wholeNumber(1, 64), 1)
    .option('--quiet', 'do not show tweets as they arrive');
}

/** A command that talks to a running pipeline or to X. */
function inspecting(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option('--demo', 'use the running demo');
}

function addRunning(root: Command): void {
  const up = (): Promise<typeof import('./commands/up.ts')> => import('./commands/up.ts');
  root.commandsGroup('Run:');
  withPipeline(root.command('up'))
    .description('run all workers here, with a local Redis and Kafka unless others are configured')
    .action(lazily(async () => (await up()).up));
  withPipeline(root.command('demo'))
    .description('the same with synthetic tweets and servers of its own; needs no token')
    .action(lazily(async () => (await up()).demo));
  withPipeline(root.command('start'))
    .description('"up" if there is a token, otherwise "demo"')
    .action(lazily(async () => (await up()).start));
  root
    .command('run')
    .addArgument(role())
    .description('run one supervised fetcher, parser or monitor, as a container does')
    .action(lazily(async () => (await import('./commands/run.ts')).run));
}

function addWatching(root: Command): void {
  root.commandsGroup('Watch and repair:');
  inspecting(root, 'status', 'show workers, outputs and problems; exits 0 only when healthy')
    .addOption(json())
    .action(lazily(async () => (await import('./commands/status.ts')).status));
  inspecting(root, 'tail', 'show events as they arrive')
    .option('--json', 'print each event whole, as a line of JSON')
    .option('--output <name>', 'the output to follow; by default the first that writes to Kafka')
    .option('--from-beginning', "start with the topic's oldest event")
    .action(lazily(async () => (await import('./commands/tail.ts')).tail));
  inspecting(root, 'restart [id|role]', 'restart only that, with the configuration as it is now')
    .option('--all', 'restart every worker')
    .action(lazily(async () => (await import('./commands/restart.ts')).restart));
  inspecting(root, 'doctor', 'check the configuration, X, Redis, the outputs and mail')
    .option('--send-test', 'also send a test alert')
    .action(lazily(async () => (await import('./commands/doctor.ts')).doctor));
  inspecting(root, 'health', "exit 0 if this host's worker is well: a container's health check")
    .addArgument(role())
    .action(lazily(async () => (await import('./commands/status.ts')).health));
  inspecting(root, 'disconnect', "end the app's streams at X, when X counts a dead connection")
    .addOption(yes())
    .action(lazily(async () => (await import('./commands/disconnect.ts')).disconnect));
}

function addRules(root: Command): void {
  const load = (): Promise<typeof import('./commands/rules.ts')> => import('./commands/rules.ts');
  const rules = root
    .command('rules')
    .description("list, plan, apply and delete the account's rules");
  inspecting(rules, 'list', "show the account's rules")
    .option('--history', 'also earlier rules, and when each was in force')
    .addOption(json())
    .action(lazily(async () => (await load()).list));
  withRules(
    inspecting(rules, 'plan', 'show what "apply" would change, and have X check it'),
  ).action(lazily(async () => (await load()).plan));
  withRules(
    inspecting(rules, 'apply', 'add the configured rules, then delete our old ones'),
  ).action(lazily(async () => (await load()).apply));
  inspecting(rules, 'delete <ids...>', 'delete these rules, whoever added them')
    .addOption(yes())
    .action(lazily(async () => (await load()).remove));
}

function addGaps(root: Command): void {
  const load = (): Promise<typeof import('./commands/gaps.ts')> => import('./commands/gaps.ts');
  const gaps = root.command('gaps').description('list and fill the times without a connection');
  inspecting(gaps, 'list', 'show each gap, and what was recovered of it')
    .addOption(json().conflicts('csv'))
    .option('--csv', 'print CSV')
    .action(lazily(async () => (await load()).list));
  inspecting(gaps, 'fill [ids...]', 'search for the tweets of these gaps, or of all unfilled ones')
    .option('--limit <tweets>', 'the most to fetch for one gap', wholeNumber(10, 1e9), 50_000)
    .addOption(yes())
    .action(lazily(async () => (await load()).fill));
}

function addDeadLetters(root: Command): void {
  const load = (): Promise<typeof import('./commands/dead-letters.ts')> =>
    import('./commands/dead-letters.ts');
  const letters = root
    .command('dead-letters')
    .description('list, replay and purge lines that could not be delivered');
  const ofOutput = ['--output <name>', 'only the dead letters of this output'] as const;
  inspecting(letters, 'list [ids...]', 'show each line with its reason')
    .option(...ofOutput)
    .addOption(json().conflicts('raw'))
    .option('--raw', 'print only the original bytes, a line each')
    .action(lazily(async () => (await load()).list));
  inspecting(letters, 'replay [ids...]', 'try these lines again, or all of them')
    .option(...ofOutput)
    .option('--to <name>', 'send them to this output; by itself, those of removed outputs')
    .action(lazily(async () => (await load()).replay));
  inspecting(letters, 'purge [ids...]', 'delete these lines for good, or all of them')
    .option(...ofOutput)
    .addOption(yes())
    .action(lazily(async () => (await load()).purge));
}

function addArchives(root: Command): void {
  root.commandsGroup('Archives (files or folders of tweets from most tools; - is standard input):');
  withFormat(root.command('convert [files...]'))
    .description('print archives as events or other records; needs no server')
    .option('--file <path>', 'write to this file, in the format that its name ends in')
    .option('--output <name>', 'use the format and tags of this configured output')
    .action(lazily(async () => (await import('./commands/convert.ts')).convert));
  inspecting(root, 'import [files...]', 'feed archives into the running pipeline').action(
    lazily(async () => (await import('./commands/import.ts')).importArchives),
  );
}

/** A command that reads the collection, and so needs no server. */
function collected(root: Command, usage: string, description: string): Command {
  return inspecting(root, usage, description)
    .option('--collection <file>', 'in place of the configured one')
    .option('--since <time>', 'posted at or after: 7d (ago), a date in UTC or an ISO instant')
    .option('--until <time>', 'posted before this, likewise');
}

function addCollection(root: Command): void {
  root.commandsGroup('The collection (every tweet received; needs no server):');
  withFormat(collected(root, 'export', 'write collected tweets, oldest first'))
    .option('--tag <tags...>', 'only tweets that matched a rule with one of these tags')
    .option('--lang <codes...>', 'only tweets in one of these languages')
    .option('--words <words...>', `only tweets with all of these words and '"quoted phrases"'`)
    .option('--file <path>', 'write to this file, in the format that its name ends in')
    .action(lazily(async () => (await import('./commands/export.ts')).exportTweets));
  collected(root, 'report', 'say what was collected, by which rules and with which gaps')
    .option('--file <path>', 'write to this file: Markdown, or with charts if it ends in .html')
    .addOption(json())
    .action(lazily(async () => (await import('./commands/report.ts')).report));
  collected(root, 'replay <output>', 'deliver collected tweets to one output again')
    .option('--replace', "first set aside all of that output's files")
    .option('--start-over', 'give up an unfinished replay, in place of going on with it')
    .action(lazily(async () => (await import('./commands/replay.ts')).replay));
}

function addDeletions(root: Command): void {
  const deletions = root.command('deletions').description('remove tweets that were deleted on X');
  const collection = ['--collection <file>', 'in place of the configured one'] as const;
  inspecting(deletions, 'check', 'ask X which collected tweets are gone, and remove them for good')
    .option(...collection)
    .option('--skip-imported', 'do not ask about imported archives, as the daily check does not')
    .addOption(json())
    .action(lazily(async () => (await import('./commands/deletions.ts')).check));
  inspecting(deletions, 'apply <files...>', 'remove the same tweets from closed output files')
    .option(...collection)
    .option('--fields <list>', "the columns of a text file that is no configured output's")
    .option('--delimiter <sign>', 'between those columns; | by default')
    .action(lazily(async () => (await import('./commands/deletions-apply.ts')).apply));
}

const FOOTER = `
Examples:
  amba-twitter demo
  amba-twitter up --preset publishers
  amba-twitter up --track '#fashion' --fields created_at,text --file fashion.txt
  amba-twitter convert tweets.jsonl.gz --format csv --fields id,created_at,full_text

Addresses and secrets come from the environment or .env: TWITTER_BEARER_TOKEN, REDIS_URL,
KAFKA_BROKERS, SMTP_URL, ALERT_EMAIL_TO. Rules and outputs come from amba-twitter.yaml.`;

export function program(): Command {
  const root = new Command('amba-twitter')
    .description("Collects tweets from X's filtered stream into Kafka or files.")
    .version(VERSION)
    .helpCommand(false)
    .showHelpAfterError('Add --help for the usage.')
    .addHelpText('after', FOOTER);
  for (const add of [
    addRunning,
    addWatching,
    addRules,
    addGaps,
    addDeadLetters,
    addCollection,
    addDeletions,
    addArchives,
  ]) {
    add(root);
  }
  return root;
}
