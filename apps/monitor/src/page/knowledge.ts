import { duration } from '@amba/common';
import type { Sample, Status } from '@amba/health';
import type { DatedView } from '../view.ts';
import { dateTime, plural } from './format.ts';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export type Pipeline = { status: Status; samples: Sample[] };

/** What the page has been told. Each part is kept until something newer replaces it. */
export interface Knowledge {
  /** The monitor answered the last request. */
  contact: boolean;
  view?: DatedView;
  pipeline?: Pipeline;
}

export interface Headline {
  tone: Tone;
  title: string;
  text: string;
}

export function learn(before: Knowledge, view: DatedView | undefined): Knowledge {
  if (!view) return { ...before, contact: false };
  const { status } = view;
  // If Redis failed just now, the view has a status but no samples.
  const samples = view.samples.length > 0 ? view.samples : (before.pipeline?.samples ?? []);
  return { contact: true, view, pipeline: status ? { status, samples } : before.pipeline };
}

export function headlineOf({ contact, view, pipeline }: Knowledge): Headline {
  const old = pipeline ? ` The figures below are from ${dateTime(pipeline.status.at)} UTC.` : '';
  if (!contact || !view) {
    const text = `It does not answer. This page keeps trying.${old}`;
    return { tone: 'bad', title: 'No contact with the monitor', text };
  }
  if (view.at === 0) {
    const text = `It has not looked at the pipeline yet.${old}`;
    return { tone: 'plain', title: 'The monitor is starting', text };
  }
  if (view.stale) {
    const text = `It answers, but has not looked at the pipeline for ${duration(view.ageMs)}.${old}`;
    return { tone: 'bad', title: "The monitor's view is stale", text };
  }
  if (!view.status) {
    const text = `The monitor cannot see the workers without it.${old}`;
    return { tone: 'bad', title: 'Redis is away', text };
  }
  const { healthy, problems } = view;
  if (!healthy) {
    const alarms = problems.filter(({ level, over }) => level === 'alarm' && !over).length;
    return { tone: 'bad', title: 'Needs attention', text: `${plural(alarms, 'alarm')} standing.` };
  }
  return problems.length > 0
    ? { tone: 'warn', title: 'Healthy', text: `${plural(problems.length, 'thing')} to know of.` }
    : { tone: 'good', title: 'Healthy', text: 'Nothing needs attention.' };
}
