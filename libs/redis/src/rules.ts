import { randomUUID } from 'node:crypto';
import { MINUTE, sleep, UserError } from '@amba/common';
import {
  EMPTY_RULE_BOOK,
  type OutputPast,
  type RuleBook,
  type RuleRecord,
  type RuleStore,
  type TagStore,
} from '@amba/rules';
import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';
import { lease } from './leases.ts';

const LEASE_MS = MINUTE;

// The book can be large, so it is sent only if the caller has another version.
const READ = lua(`
local version, inherited = unpack(redis.call('HMGET', '${KEYS.rules}', 'version', 'inheritedUntil'))
return {
  version,
  inherited or redis.call('HGET', '${KEYS.coverage}', 'until'),
  version ~= ARGV[1] and redis.call('HGET', '${KEYS.rules}', 'book'),
}`);

/** Reads the book, and gives the same object for as long as it has not changed. */
export class RuleBookReader {
  protected book: RuleBook = EMPTY_RULE_BOOK;
  protected version: string | null = null;

  constructor(protected readonly redis: Connection) {}

  async read(): Promise<RuleBook> {
    const reply = await this.redis.script<(string | null)[]>(READ, [this.version ?? '']);
    const [version = null, inherited, json] = reply;
    const inheritedUntil = Number(inherited);
    this.version = version;
    if (json) this.book = JSON.parse(json) as RuleBook;
    else if (!this.book.history && inheritedUntil !== this.book.inheritedUntil) {
      this.book = { ...this.book, inheritedUntil };
    }
    return this.book;
  }
}

export class RedisRuleStore extends RuleBookReader implements RuleStore {
  private latest = { book: EMPTY_RULE_BOOK, savedAt: 0 };

  /** `holder` names who changes the rules. With `patient`, it waits for its turn. */
  constructor(
    redis: Connection,
    private readonly holder: string,
    private readonly patient = false,
  ) {
    super(redis);
  }

  /**
   * If Redis has come back empty or from a backup, what this process knew is written to it again.
   * An older book would have rules put back, and paid for, that the user has since removed.
   */
  override async read(): Promise<RuleBook> {
    const book = await super.read();
    const savedAt = Number(/^(\d+):/.exec(this.version ?? '')?.[1] ?? 0);
    if (savedAt < this.latest.savedAt) await this.save(this.latest.book);
    else this.latest = { book, savedAt };
    return this.latest.book;
  }

  async save(book: RuleBook): Promise<void> {
    // Later than the book that it replaces, also after the clock has stepped back.
    const savedAt = Math.max(this.redis.now(), this.latest.savedAt + 1);
    const version = `${savedAt}:${randomUUID()}`;
    await this.redis.write(['HSET', KEYS.rules, 'version', version, 'book', JSON.stringify(book)]);
    [this.book, this.version, this.latest] = [book, version, { book, savedAt }];
  }

  async exclusively<T>(work: () => Promise<T>): Promise<T> {
    const turn = lease(this.redis, 'rules', this.holder, LEASE_MS);
    while (!(await turn.hold())) {
      if (!this.patient) throw new UserError('a command is changing the rules');
      await sleep(100);
    }
    return work().finally(() => turn.release());
  }
}

/** Every rule that this pipeline has seen on the account, oldest first. */
export async function readRuleHistory(redis: Connection): Promise<RuleRecord[]> {
  return (await new RuleBookReader(redis).read()).history ?? [];
}

export async function readOutputPast(redis: Connection, output: string): Promise<OutputPast> {
  const [tags, counts] = await redis.run((client) =>
    Promise.all([client.hget(KEYS.outputTags, output), client.hgetall(KEYS.output + output)]),
  );
  return {
    tags: tags ? (JSON.parse(tags) as string[]) : undefined,
    met: Object.keys(counts).flatMap((name) => /^rule:(.*)/s.exec(name)?.[1] ?? []),
    hasDelivered: Number(counts.delivered) > 0,
  };
}

export function tagStore(redis: Connection, output: string): TagStore {
  const reader = new RuleBookReader(redis);
  return {
    readBook: () => reader.read(),
    readPast: () => readOutputPast(redis, output),
    saveTags: (tags) =>
      redis.write(['HSET', KEYS.outputTags, output, JSON.stringify([...new Set(tags)])]),
  };
}
