import { MINUTE } from '@amba/common';
import type { Point } from '@amba/health';
import uPlot from 'uplot';
import { number, time, UNKNOWN } from './format.ts';

const HEIGHT = 150;
const SHORTEST_SPAN_MS = 2 * MINUTE;

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** Read at each drawing, so that the canvas follows the colour scheme. */
const colour = (name: string) => (): string =>
  getComputedStyle(document.body).getPropertyValue(name);

const AXIS: uPlot.Axis = {
  font: '12px system-ui, sans-serif',
  stroke: colour('--muted'),
  grid: { stroke: colour('--line'), width: 1 },
  ticks: { show: false },
};

function optionsFor(label: string): uPlot.Options {
  const orUnknown = (format: (value: number) => string) => (_: uPlot, value: number | null) =>
    value === null ? UNKNOWN : format(value);
  return {
    width: 0,
    height: HEIGHT,
    ms: 1,
    padding: [8, 20, 0, 0],
    tzDate: (at) => uPlot.tzDate(new Date(at), 'Etc/UTC'),
    cursor: { y: false, drag: { x: false }, sync: { key: 'charts' } },
    legend: { markers: { show: false } },
    scales: { y: { range: (_, __, max) => uPlot.rangeNum(0, Math.max(max, 4), 0.1, true) } },
    axes: [
      { ...AXIS, size: 28, space: 60, grid: { show: false }, values: (_, ticks) => timesOf(ticks) },
      { ...AXIS, size: 44, values: (_, ticks) => ticks.map((tick) => compact.format(tick)) },
    ],
    series: [
      { label: 'Time', value: orUnknown(time) },
      {
        label,
        value: orUnknown(number),
        stroke: colour('--accent'),
        fill: colour('--wash'),
        width: 1.5,
        points: { show: false },
      },
    ],
  };
}

function timesOf(ticks: number[]): string[] {
  const wholeMinutes = ticks.every((at) => at % MINUTE === 0);
  return ticks.map((at) => time(at).slice(0, wholeMinutes ? 5 : 8));
}

/** One measure over time. It keeps its element, so that an update leaves the cursor in place. */
export class Chart {
  private readonly element = document.createElement('div');
  private readonly plot: uPlot;

  constructor(
    label: string,
    private readonly measure: 'perSecond' | 'backlog',
  ) {
    Object.assign(this.element, { className: 'chart', role: 'img', ariaLabel: `Chart: ${label}` });
    this.plot = new uPlot(optionsFor(label), [[], []], this.element);
    const fit = (): void => this.plot.setSize({ width: this.element.clientWidth, height: HEIGHT });
    new ResizeObserver(fit).observe(this.element);
  }

  show(points: Point[], now: number): HTMLElement {
    const times = points.map(({ at }) => at);
    this.plot.batch(() => {
      this.plot.setData([times, points.map((point) => point[this.measure])]);
      this.plot.setScale('x', { min: Math.min(times[0] ?? now, now - SHORTEST_SPAN_MS), max: now });
    });
    return this.element;
  }
}
