import { randomUUID } from 'node:crypto';
import { redisName, xSettings, type Config } from '@amba/config';
import { RedisError, RedisRuleStore, withRedis } from '@amba/redis';
import { EMPTY_RULE_BOOK, type RuleStore } from '@amba/rules';
import { AccountRules, AddedRules, XApi } from '@amba/x';

/**
 * The account's rules as this pipeline sees them. Without Redis they have no history, and only the
 * data folder says which are ours.
 */
export async function withAccount<T>(
  config: Config,
  use: (account: AccountRules) => Promise<T>,
): Promise<T> {
  const added = new AddedRules(config.dataDir, redisName(config));
  const useWith = (store: RuleStore): Promise<T> =>
    use(new AccountRules(new XApi(xSettings(config)), store, added));
  if (!config.redis.url) return useWith(storeInMemory());
  return withRedis(config, async (redis) => {
    try {
      await redis.syncClock();
    } catch (error) {
      if (!(error instanceof RedisError)) throw error;
      console.error(`${error.message}. Going on without the rules' history.`);
      return useWith(storeInMemory());
    }
    return useWith(new RedisRuleStore(redis, randomUUID(), true));
  });
}

function storeInMemory(): RuleStore {
  let book = EMPTY_RULE_BOOK;
  return {
    read: () => Promise.resolve(book),
    save: (changed) => Promise.resolve(void (book = changed)),
    exclusively: (work) => work(),
  };
}
