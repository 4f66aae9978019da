import { VERSION } from '@amba/common';
import { USD_PER_TWEET } from '@amba/spending';
import type { Period } from '@amba/units';
import { countTweets, type DayFigures, type RuleFigures, type TweetFigures } from './counts.ts';
import { coverageOf, type Coverage } from './coverage.ts';
import type { Facts } from './facts.ts';

/** What `report --json` prints. Instants are Unix milliseconds. */
export interface Report extends Pick<Facts, 'deletions' | 'lastCheck' | 'expired' | 'versions'> {
  madeAt: number;
  madeBy: string;
  since: number | null;
  until: number | null;
  tweets: TweetFigures;
  /** Of the tweets that are counted here. X may have billed more. */
  paid: { tweets: number; usdAtListPrice: number };
  coverage: Coverage | null;
  rules: RuleFigures[];
  days: DayFigures[];
}

export function makeReport(facts: Facts, asked: Period, now: number): Report {
  const { since = null, until = null } = asked;
  const { deletions, lastCheck, expired, versions } = facts;
  const coverage = coverageOf(facts, asked, now);
  const begun = coverage && { ...coverage, startAt: coverage.startAt + coverage.beforeMs };
  const { tweets, rules, days } = countTweets(facts, begun);
  const paid = tweets.byOrigin.live + tweets.byOrigin.search;
  return {
    madeAt: now,
    madeBy: VERSION,
    since,
    until,
    tweets,
    paid: { tweets: paid, usdAtListPrice: Number((paid * USD_PER_TWEET).toFixed(3)) },
    coverage,
    rules,
    days,
    deletions,
    lastCheck,
    // A tweet is received after it is posted, so none of those asked for can have expired.
    expired: expired && expired.lastReceivedAt < (since ?? 0) ? null : expired,
    versions,
  };
}
