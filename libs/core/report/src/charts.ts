import { tweets } from '@amba/common';
import type { Origin } from '@amba/ports';
import type { Coverage } from './coverage.ts';
import type { Chart, Colour, Inline } from './document.ts';
import type { Step } from './series.ts';
import { clipped, lengthOf, timeIn } from './spans.ts';
import { percent, time } from './words.ts';

const SLICES = 100;

export const ORIGINS: { origin: Origin; name: string; colour: Colour }[] = [
  { origin: 'live', name: 'Live', colour: 'blue' },
  { origin: 'search', name: 'Searched', colour: 'green' },
  { origin: 'import', name: 'Imported', colour: 'grey' },
  { origin: 'replay', name: 'Replayed', colour: 'purple' },
];

function countChart(
  steps: Step[],
  values: (step: Step) => number[],
): Pick<Chart, 'kind' | 'bars' | 'labels'> {
  const sum = (step: Step): number => values(step).reduce((a, b) => a + b, 0);
  const top = tweets(Math.max(...steps.map(sum)));
  return {
    kind: 'chart',
    bars: steps.map((step) => ({
      label: `${step.label}: ${tweets(sum(step))}`,
      values: values(step),
    })),
    labels: { top, start: steps[0]!.label, end: steps.at(-1)!.label },
  };
}

export function originChart(steps: Step[], unit: string): Chart {
  const series = ORIGINS.filter(({ origin }) => steps.some(({ byOrigin }) => byOrigin[origin] > 0));
  const values = ({ byOrigin }: Step): number[] => series.map(({ origin }) => byOrigin[origin]);
  return { ...countChart(steps, values), title: [`Tweets by ${unit}`], size: 'large', series };
}

/** Rules get a chart each: stacked, a tweet that matches two would be drawn twice. */
export function ruleChart(steps: Step[], number: number, title: Inline[]): Chart {
  const values = ({ byRule }: Step): number[] => [byRule[number] ?? 0];
  return {
    ...countChart(steps, values),
    title,
    size: 'small',
    series: [{ name: '', colour: 'blue' }],
  };
}

export function coverageChart(coverage: Coverage): Chart {
  const { startAt, endAt, beforeMs, covered } = coverage;
  const edge = (at: number): number => startAt + Math.round((at * lengthOf(coverage)) / SLICES);
  const bars = Array.from({ length: SLICES }, (_, at) => {
    const slice = { startAt: edge(at), endAt: edge(at + 1) };
    const whole = lengthOf(slice);
    const heard = timeIn(slice, covered);
    const before = lengthOf(clipped(slice, { startAt, endAt: startAt + beforeMs }));
    return {
      label: `From ${time(slice.startAt)}: ${percent(heard, whole || 1)} covered`,
      values: [heard, whole - heard - before, before].map((part) => part / (whole || 1)),
    };
  });
  return {
    kind: 'chart',
    title: ['Share of the time covered'],
    size: 'large',
    series: [
      { name: 'Covered', colour: 'blue' },
      { name: 'Gap', colour: 'orange' },
      { name: 'Not yet begun', colour: 'grey' },
    ],
    bars,
    labels: { top: '100%', start: time(startAt), end: time(endAt) },
  };
}
