// The words that the page and `status` have in common.
import { plural } from '@amba/common';
import type { Problem } from './problem.ts';
import type { Status } from './status.ts';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export interface Headline {
  tone: Tone;
  title: string;
  text: string;
}

export function severityOf({
  level,
  over,
  passing,
}: Problem): 'over' | 'temporary' | Problem['level'] {
  return over ? 'over' : passing ? 'temporary' : level;
}

export function headlineOf(problems: Problem[]): Headline {
  const those = (severity: ReturnType<typeof severityOf>): Problem[] =>
    problems.filter((problem) => severityOf(problem) === severity);
  const [alarms, [passing], warnings] = [those('alarm'), those('temporary'), those('warning')];
  if (alarms.length > 0) {
    const text = `Tweets are at risk because of the ${alarms[1] ? 'problems' : 'problem'} below.`;
    return { tone: 'bad', title: 'Needs attention', text };
  }
  if (passing) {
    const text = 'This usually passes by itself. If it lasts, it becomes an alarm.';
    return { tone: 'warn', title: passing.title, text };
  }
  const text = 'Tweets are being collected and delivered.';
  return warnings.length > 0
    ? { tone: 'warn', title: `Healthy, with ${plural(warnings.length, 'warning')}`, text }
    : { tone: 'good', title: 'Healthy', text };
}

export function describeGapCount({ gapCount, gaps }: Status): string {
  const open = gaps.some(({ endAt }) => endAt === null);
  if (!open) return gapCount === 0 ? 'none so far' : `${plural(gapCount, 'gap')} so far`;
  return gapCount === 0 ? '1 gap, open now' : `${plural(gapCount + 1, 'gap')}, 1 of them open now`;
}

/** Empty when every line from the source was a whole tweet. */
export function describeOtherLines({ notices, cutLines }: Status): string {
  const messages = Object.values(notices).reduce((sum, count) => sum + count, 0);
  return [
    messages > 0 && `${plural(messages, 'service message')} from X`,
    cutLines > 0 && `${plural(cutLines, 'tweet')} cut off by a broken connection`,
  ]
    .filter(Boolean)
    .join(', ');
}
