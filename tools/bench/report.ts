import { grouped } from '@amba/common';

export interface Target {
  measure: string;
  goal: string;
  result: string;
  met: boolean;
}

/** What one section found. */
export interface Findings {
  title: string;
  head: string[];
  rows: string[][];
  notes?: string[];
  targets?: Target[];
}

export const whole = (value: number): string => grouped(Math.round(value));
export const times = (ratio: number): string => `${ratio.toFixed(2)}×`;
export const megabytes = (bytes: number): string => `${whole(bytes / 1e6)} MB`;

export function atLeast(measure: string, ratio: number, least: number): Target {
  return { measure, goal: `at least ${least}×`, result: times(ratio), met: ratio >= least };
}

export function atMost(measure: string, ratio: number, most: number): Target {
  return { measure, goal: `at most ${most}×`, result: times(ratio), met: ratio <= most };
}

export function summary(targets: Target[]): Findings {
  return {
    title: 'Targets',
    head: ['Measure', 'Target', 'Result', 'Verdict'],
    rows: targets.map(({ measure, goal, result, met }) => [
      measure,
      goal,
      result,
      met ? 'met' : '**missed**',
    ]),
  };
}

/** Markdown, aligned so that it also reads well in a terminal. */
export function markdown({ title, head, rows, notes = [] }: Findings): string {
  const widths = head.map((_, at) => Math.max(3, ...[head, ...rows].map((row) => row[at]!.length)));
  const rule = widths.map((width) => '-'.repeat(width));
  const table = [head, rule, ...rows].map(
    (row) => `| ${row.map((cell, at) => cell.padEnd(widths[at]!)).join(' | ')} |`,
  );
  return `${[`### ${title}`, table.join('\n'), ...notes].join('\n\n')}\n`;
}
