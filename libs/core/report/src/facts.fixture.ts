import { HOUR } from '@amba/common';
import { toMarkdown } from './markdown.ts';
import { methodsOf } from './methods.ts';
import { makeReport } from './report.ts';

/** So many hours into 2027. */
export const at = (hours) => Date.UTC(2027, 0, 1) + hours * HOUR;
export const span = (start, end) => ({ startAt: at(start), endAt: at(end) });
export const gap = (start, end, more = {}) => ({
  id: 1,
  cause: 'away',
  ...span(start, end),
  ...more,
});

export const rule = (id, value, start = -1, end = null) => ({
  id,
  tag: id,
  value,
  startAt: at(start),
  endAt: end && at(end),
});

export const group = (count, hour, ids = ['a'], more = {}) => ({
  origin: 'live',
  kind: 'original',
  synthetic: false,
  matches: ids.map((id) => [id, id]),
  count,
  firstAt: at(hour),
  lastAt: at(hour),
  ...more,
});

const NOTHING = {
  tweets: [],
  rules: [],
  coverage: [],
  gaps: [],
  deletions: [],
  lastCheck: null,
  expired: null,
  versions: [],
};

export const reportOn = (facts, asked = {}, now = at(1000)) =>
  makeReport({ ...NOTHING, ...facts }, asked, now);

export const methods = (report) => toMarkdown([{ kind: 'quote', parts: methodsOf(report) }]);
