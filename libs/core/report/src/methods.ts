import { grouped, isoDate, plural, tweets as counted } from '@amba/common';
import { removes } from '@amba/deletions';
import { GAP_STATES, type GapView } from '@amba/gaps';
import type { Origin } from '@amba/ports';
import type { Coverage } from './coverage.ts';
import type { Inline } from './document.ts';
import type { Report } from './report.ts';
import { lengthOf } from './spans.ts';
import { exactDuration, listed, percent, time, was } from './words.ts';

/** Rules that are longer than this together would drown the paragraph. */
const MOST_QUOTED_CHARACTERS = 300;

const CAME: Record<Origin, string> = {
  live: "received from X's filtered stream",
  search: "fetched with X's search",
  import: 'imported from archives',
  replay: 'stored on a second attempt, with no record of how they first came',
};

const ENDED: Record<GapView['state'], string> = {
  open: 'still open',
  waiting: 'waiting for a search to finish',
  filled: 'sent again by X',
  searched: 'searched afterwards for every rule',
  'partly searched': 'searched in part',
  'not searched': 'not searched',
  lost: 'not searched and no longer searchable',
};

/** A paragraph for a methods section. It leaves out whatever the collection does not know. */
export function methodsOf(report: Report): Inline[] {
  const { coverage, versions } = report;
  const { synthetic, total } = report.tweets;
  const names = listed(versions.map(({ version }) => ({ text: version })));
  const sentences: (string | Inline[] | false | null)[] = [
    ...aboutTweets(report),
    synthetic > 0 &&
      `A simulator stood in for X's API, and made up ${synthetic === total ? 'all' : grouped(synthetic)} of the tweets.`,
    ...(coverage ? aboutStream(coverage) : []),
    ...aboutRules(report),
    report.tweets.byOrigin.search > 0 || coverage?.gaps.some(({ state }) => state === 'searched')
      ? 'Search can omit retweets, matches in quoted posts and deleted posts.'
      : false,
    coverage?.gaps.some(({ state }) => state !== 'filled')
      ? 'How many tweets were missed is unknown.'
      : false,
    aboutCheck(report),
    aboutDeletions(report),
    aboutExpiry(report),
    names.length > 0 && ['The collection was kept with amba-twitter ', ...names, '.'],
  ];
  return sentences
    .filter((sentence) => !!sentence)
    .flatMap((sentence, at) => [at > 0 ? ' ' : '', sentence as Inline | Inline[]].flat());
}

function aboutTweets({ tweets, since, until, madeAt }: Report): string[] {
  const { total, byOrigin, byKind, undated, firstPostedAt, lastPostedAt } = tweets;
  const bounds = [
    ...(since === null ? [] : [`at or after ${time(since)}`]),
    ...(until === null ? [] : [`before ${time(until)}`]),
  ];
  const asked = bounds.length > 0 ? ` posted ${bounds.join(' and ')} UTC` : '';
  const held = `On ${isoDate(madeAt)}, the collection held`;
  if (total === 0) return [`${held} no tweets${asked}.`];

  const days = [...new Set([firstPostedAt, lastPostedAt].map((at) => at && isoDate(at)))];
  const dated = days.length > 1 ? `from ${days.join(' to ')}` : `on ${days[0]}`;
  const origins = Object.entries(byOrigin).filter(([, count]) => count > 0);
  const ways = origins.map(
    ([origin, count]) => `${grouped(count)} ${was(count)} ${CAME[origin as Origin]}`,
  );
  const retweets = byKind.retweet ? `, including ${plural(byKind.retweet, 'retweet')}` : '';
  const when = asked || (undated > 0 ? '' : ` posted ${dated} (UTC)`);
  return [
    `${held} ${counted(total)}${when}${retweets}.`,
    undated > 0 ? `The time of posting is unknown for ${grouped(undated)} of them.` : '',
    undated > 0 && undated < total ? `The rest were posted ${dated} (UTC).` : '',
    origins.length > 1 || total === 1
      ? `Of these tweets, ${listed(ways).join('')}.`
      : `All were ${CAME[origins[0]![0] as Origin]}.`,
  ];
}

function aboutStream(coverage: Coverage): string[] {
  const { startAt, endAt, coveredMs, gapMs, beforeMs, gaps } = coverage;
  const share = percent(coveredMs, lengthOf(coverage));
  const states = GAP_STATES.flatMap((state) => {
    const count = gaps.filter((gap) => gap.state === state).length;
    if (count === 0) return [];
    return `${gaps.length > 1 ? `${grouped(count)} ` : ''}${was(count)} ${ENDED[state]}`;
  });
  const lasted = `${plural(gaps.length, 'gap')} took up ${exactDuration(gapMs)} of the period`;
  return [
    `The stream covered ${share} of the period from ${time(startAt)} to ${time(endAt)} UTC.`,
    beforeMs > 0 ? `The collection had not begun for ${exactDuration(beforeMs)} of it.` : '',
    gaps.length === 0 && coveredMs > 0 ? 'No gap was recorded.' : '',
    gaps.length === 1 ? `A single ${lasted.slice(2)}, and ${states[0]}.` : '',
    gaps.length > 1 ? `In all, ${lasted}: ${listed(states).join('')}.` : '',
  ];
}

function aboutRules({ rules, tweets, coverage }: Report): (string | Inline[])[] {
  const used = rules.filter(({ inPeriod }) => inPeriod !== 'none');
  if (used.length === 0 || !coverage?.coveredMs) return [];
  const partly = used.filter(({ inPeriod }) => inPeriod === 'part').length;
  const values = used.map(({ value }) => value!);
  const named =
    values.join(', ').length > MOST_QUOTED_CHARACTERS
      ? [plural(used.length, 'rule')]
      : [`the rule${used.length > 1 ? 's' : ''} `, ...listed(values.map((code) => ({ code })))];
  const which = used.length === 1 ? 'which' : `of which ${grouped(partly)}`;
  const limit = partly > 0 ? `, ${which} ${was(partly)} in force for only part of the period` : '';
  const several = tweets.withSeveralRules;
  return [
    ['The stream was filtered by ', ...named, `${limit}.`],
    several > 0
      ? `Each tweet is counted once, though ${grouped(several)} matched more than one rule.`
      : '',
  ];
}

export function aboutCheck({ lastCheck, tweets }: Report): string {
  if (!lastCheck) return '';
  const limit =
    tweets.byOrigin.import > 0 && !lastCheck.imported ? ', without imported tweets' : '';
  return `The last check for deletions was made on ${isoDate(lastCheck.startedAt)}${limit}.`;
}

export function aboutDeletions({ deletions }: Report): string {
  const removals = deletions.filter(({ reason }) => removes(reason));
  const count = removals.reduce((sum, { tweets }) => sum + tweets, 0);
  if (count === 0) return '';
  return `Over the whole collection, ${counted(count)} ${was(count)} left out as deleted or hidden on X, counting retweets and tweets that others only referred to.`;
}

export function aboutExpiry({ expired }: Report): string {
  if (!expired) return '';
  return `A retention limit had removed ${counted(expired.tweets)} received up to ${time(expired.lastReceivedAt)} UTC, which the counts leave out.`;
}
