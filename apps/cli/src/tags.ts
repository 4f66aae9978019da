import { UserError } from '@amba/common';
import { xSettings, type Config } from '@amba/config';
import type { Finding, Log } from '@amba/ports';
import {
  readOutputPast,
  readQueueNames,
  RuleBookReader,
  withRedis,
  type Connection,
} from '@amba/redis';
import {
  EMPTY_RULE_BOOK,
  packRules,
  tagFault,
  unusedTags,
  updateHistory,
  type AccountRule,
  type OutputPast,
  type RuleBook,
} from '@amba/rules';

interface Remembered {
  book: RuleBook;
  pasts: Record<string, OutputPast>;
}

const NO_PAST: OutputPast = { met: [], hasDelivered: false };

/** For `doctor`. */
export async function checkTags(config: Config): Promise<Finding> {
  const { faults, unread } = await findFaults(config);
  if (faults.length > 0) {
    const caveat = unread.map((what) => `The tags of ${what} could not be read.`);
    throw new UserError([...faults, ...caveat].join('\n'));
  }
  const unused = unusedIn(config).join(', ');
  if (unused) return { note: `no output names these tags, whose tweets are billed: ${unused}` };
  return { ok: 'every tag of an output is known' };
}

/** For the start of a parser. In doubt it lets it start, and the parser holds that output's tweets. */
export async function refuseUnknownTags(config: Config, log: Log): Promise<void> {
  const { faults, unread } = await findFaults(config);
  if (faults.length > 0 && unread.length === 0) throw new UserError(faults.join('\n'));
  const tags = unusedIn(config);
  if (tags.length > 0) log.warn({ tags }, 'no output names these tags, whose tweets are billed');
}

function unusedIn({ rules, x, outputs }: Config): string[] {
  return unusedTags(packRules(rules, x), Object.values(outputs));
}

/** Asks Redis and X only if the settings leave a doubt. */
async function findFaults(config: Config): Promise<{ faults: string[]; unread: string[] }> {
  const given = { configured: packRules(config.rules, config.x), otherTags: config.otherTags };
  const faultsWith = ({ book, pasts }: Remembered): string[] =>
    Object.entries(config.outputs).flatMap(
      ([name, { tags = [] }]) =>
        tagFault(name, tags, { ...given, book, past: pasts[name] ?? NO_PAST }) ?? [],
    );
  const nothing = { book: EMPTY_RULE_BOOK, pasts: {} };
  const hasTags = Object.values(config.outputs).some(({ tags }) => tags);
  const isClear = !hasTags || (given.configured.length > 0 && faultsWith(nothing).length === 0);
  if (isClear) return { faults: [], unread: [] };

  const [stored, account] = await Promise.all([
    withRedis(config, (redis) => recall(redis, Object.keys(config.outputs))).catch(() => undefined),
    listRules(config).catch(() => undefined),
  ]);
  const { book, pasts } = stored ?? nothing;
  const history = account ? updateHistory(book, account, Date.now()) : book.history;
  return {
    faults: faultsWith({ book: { ...book, history }, pasts }),
    unread: [
      ...(stored ? [] : ['earlier rules, which Redis keeps,']),
      ...(history ? [] : ["the account's rules"]),
    ],
  };
}

async function recall(redis: Connection, outputs: string[]): Promise<Remembered> {
  const pasts: Remembered['pasts'] = {};
  const names = await readQueueNames(redis);
  for (const name of outputs) pasts[name] = await readOutputPast(redis, names.queueOf(name));
  return { book: await new RuleBookReader(redis).read(), pasts };
}

async function listRules(config: Config): Promise<AccountRule[]> {
  // Loaded only here, since a supervisor would otherwise carry X's client for months.
  const { XApi } = await import('@amba/x');
  return new XApi(xSettings(config)).listRules();
}
