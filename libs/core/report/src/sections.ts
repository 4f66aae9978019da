import { grouped, plural, tweets as counted } from '@amba/common';
import { USD_PER_TWEET } from '@amba/spending';
import { coverageChart, originChart, ORIGINS, ruleChart } from './charts.ts';
import type { RuleFigures } from './counts.ts';
import type { Block, Cell, Inline } from './document.ts';
import { aboutCheck, aboutDeletions, aboutExpiry, methodsOf } from './methods.ts';
import type { Report } from './report.ts';
import { seriesOf, type Step } from './series.ts';
import { clipped, lengthOf, timeIn } from './spans.ts';
import { exactDuration, percent, time } from './words.ts';

/** As many as fit across a printed page. */
const MOST_RULE_COLUMNS = 6;

const heading = (text: string): Block => ({ kind: 'heading', text });
const table = (head: Cell[], rows: Cell[][]): Block[] =>
  rows.length > 0 ? [{ kind: 'table', head, rows }] : [];

/** A paragraph of those sentences that apply. */
function say(...sentences: (string | false | null)[]): Block[] {
  const text = sentences.filter(Boolean).join(' ');
  return text ? [{ kind: 'paragraph', parts: [text] }] : [];
}

/** The report for people. The lists that can be long come last. */
export function sectionsOf(report: Report): Block[] {
  return [
    { kind: 'title', text: 'Collection report' },
    ...say(`Made on ${time(report.madeAt)} by amba-twitter ${report.madeBy}. All times are UTC.`),
    heading('For a methods section'),
    { kind: 'quote', parts: methodsOf(report) },
    ...[period, tweets, cost, removals, versions, rules, gaps].flatMap((write) => write(report)),
  ];
}

function period({ coverage }: Report): Block[] {
  const title = heading('Period and coverage');
  if (!coverage)
    return [
      title,
      ...say('The collection has no record of a connection to the stream in this time.'),
    ];
  const { startAt, endAt, coveredMs, gapMs, beforeMs, silentSince } = coverage;
  const whole = lengthOf(coverage);
  return [
    title,
    ...table(
      ['Period', `${time(startAt)} to ${time(endAt)}`],
      [
        ['Length', exactDuration(whole)],
        ['Covered', `${exactDuration(coveredMs)} (${percent(coveredMs, whole)})`],
        ['In gaps', gapMs > 0 ? exactDuration(gapMs) : 'none'],
        ...(beforeMs > 0 ? [['Not yet begun', exactDuration(beforeMs)]] : []),
      ],
    ),
    coverageChart(coverage),
    ...say(
      'Covered means that the stream was connected and no gap was recorded. It does not show that X sent every matching tweet. A gap stays a gap, whatever was recovered of it.',
      silentSince !== null &&
        `The collection knows of no connection after ${time(silentSince)}: the pipeline is stopped, or a gap is still open.`,
    ),
  ];
}

const ruleName = ({ number, tag }: RuleFigures): Inline[] =>
  tag ? [`Rule ${number}: `, { text: tag }] : [`Rule ${number}`];

function tweets(report: Report): Block[] {
  const { coverage, tweets } = report;
  const { unit, steps } = seriesOf(report);
  const title = heading(`Tweets by ${unit} and rule`);
  const undated =
    tweets.undated > 0 && `Left out here: ${counted(tweets.undated)} without a time of posting.`;
  if (report.days.length === 0) return [title, ...say(undated || 'There are no tweets.')];

  const matched = report.rules.filter(({ tweets }) => tweets > 0);
  const shown = matched.slice(0, MOST_RULE_COLUMNS);
  const inPeriod = (step: Step): number => (coverage ? lengthOf(clipped(step, coverage)) : 0);
  const covered = (step: Step): string =>
    inPeriod(step) > 0 ? percent(timeIn(step, coverage!.covered), inPeriod(step)) : '';
  const rows = steps
    .filter((step) => step.total > 0 || inPeriod(step) > 0)
    .map((step) => [
      step.label,
      step.total,
      ...(coverage ? [covered(step)] : []),
      ...shown.map(({ number }) => step.byRule[number] ?? 0),
    ]);
  return [
    title,
    ...say(
      `Tweets count by the ${unit} of their posting: once in the total, and once for each rule that they matched.`,
      coverage && `The share covered is of the part of that ${unit} that lies in the period.`,
      matched.length > shown.length &&
        `These are the ${shown.length} rules with the most tweets, out of ${grouped(matched.length)}.`,
      (matched.length > shown.length || unit !== 'day') &&
        'The JSON report has every day and rule.',
      undated,
    ),
    originChart(steps, unit),
    ...(matched.length > 1
      ? shown.map((rule) => ruleChart(steps, rule.number, ruleName(rule)))
      : []),
    ...table(['Posted', 'Total', ...(coverage ? ['Covered'] : []), ...shown.map(ruleName)], rows),
  ];
}

function cost({ tweets, paid }: Report): Block[] {
  const billed = { live: 'yes', search: 'yes', import: 'no', replay: 'unknown' };
  const rows = ORIGINS.filter(
    ({ origin }) => origin !== 'replay' || tweets.byOrigin.replay > 0,
  ).map(({ origin, name }) => [name, tweets.byOrigin[origin], billed[origin]]);
  const [dollars, cents] = (Math.round(paid.tweets * (USD_PER_TWEET * 100)) / 100)
    .toFixed(2)
    .split('.');
  return [
    heading('What was paid for'),
    ...table(['First came', 'Tweets', 'Billed by X'], rows),
    ...say(
      tweets.synthetic > 0 &&
        "The simulator's tweets are free, but are priced here like real ones.",
      `At X's pay-per-use price of ${USD_PER_TWEET} USD a tweet, ${counted(paid.tweets)} cost ${grouped(Number(dollars))}.${cents} USD.`,
      'This is no bill: your plan may differ, and the collection does not count tweets that came twice, tweets that it has removed, or anything else that X charges for.',
    ),
  ];
}

function removals(report: Report): Block[] {
  return [
    heading('Deletions and retention'),
    ...say(
      aboutCheck(report) || 'No check for deletions has been finished.',
      aboutDeletions(report) || 'No tweet was removed as deleted.',
      aboutExpiry(report),
    ),
    ...table(
      ['Reason', 'Tweets', 'Last noticed'],
      report.deletions.map((row) => [{ text: row.reason }, row.tweets, time(row.lastNoticedAt)]),
    ),
  ];
}

function versions({ versions }: Report): Block[] {
  const rows = versions.map(({ version, firstUsedAt }) => [{ text: version }, time(firstUsedAt)]);
  return rows.length > 0
    ? [heading('Versions'), ...table(['amba-twitter', 'First used'], rows)]
    : [];
}

function rules({ rules, tweets }: Report): Block[] {
  const times = ({ inForce }: RuleFigures): string =>
    inForce
      .map(({ startAt, endAt }) =>
        endAt ? `${time(startAt)} to ${time(endAt)}` : `from ${time(startAt)}`,
      )
      .join('; ');
  return [
    heading('Rules'),
    ...say(
      rules.length === 0 && 'No rule is recorded for this time.',
      tweets.withSeveralRules > 0 &&
        `${counted(tweets.withSeveralRules)} matched more than one rule.`,
      tweets.withoutRule > 0 && `No rule is recorded for ${counted(tweets.withoutRule)}.`,
      tweets.byOrigin.search > 0 &&
        'A searched tweet may count for only one of the rules that it matches.',
    ),
    ...table(
      ['No.', 'Tag', 'Tweets', 'Rule', 'In force'],
      rules.map((rule) => [
        rule.number,
        { text: rule.tag },
        rule.tweets,
        rule.value === null ? 'known only from its tweets' : { code: rule.value },
        times(rule) || 'unknown',
      ]),
    ),
  ];
}

function gaps({ coverage }: Report): Block[] {
  if (!coverage) return [];
  const { gaps } = coverage;
  if (gaps.length === 0) return [heading('Gaps'), ...say('No gap is recorded in the period.')];
  const recovered = gaps.reduce((sum, gap) => sum + (gap.recovered ?? 0), 0);
  const uncounted = gaps.filter((gap) => gap.recovered === null).length;
  return [
    heading('Gaps'),
    ...say(
      `Search recovered ${counted(recovered)} for ${plural(gaps.length, 'gap')}${uncounted > 0 ? `, apart from ${plural(uncounted, 'gap')} where that was not counted` : ''}.`,
      'Found also counts tweets that the pipeline already had. A searched gap can still lack tweets, and nobody can tell how many.',
      'Each gap is shown whole, even where it overlaps another or reaches outside the period.',
    ),
    ...table(
      ['Start', 'Length', 'State', 'Recovered', 'Found', 'Cause', 'Outcome'],
      gaps.map(({ startAt, endAt, state, recovered, found, cause, why }) => [
        time(startAt),
        endAt === null ? 'no end yet' : exactDuration(endAt - startAt),
        state,
        recovered ?? 'not counted',
        found,
        { text: cause },
        { text: why },
      ]),
    ),
  ];
}
