import { duration } from '@amba/common';
import { headlineOf as healthOf, type Headline, type Sample, type Status } from '@amba/health';
import type { DatedView } from '../view.ts';
import { dateTime } from './format.ts';

export type Pipeline = { status: Status; samples: Sample[] };

/** What the page has been told. Each part is kept until something newer replaces it. */
export interface Knowledge {
  /** The monitor answered the last request. */
  contact: boolean;
  view?: DatedView;
  pipeline?: Pipeline;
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
    const text = `It has not checked the pipeline yet.${old}`;
    return { tone: 'plain', title: 'The monitor is starting', text };
  }
  if (view.stale) {
    const text = `It answers, but has not checked the pipeline for ${duration(view.ageMs)}.${old}`;
    return { tone: 'bad', title: 'The monitor is stuck', text };
  }
  if (!view.status) {
    const text = `The monitor cannot see the workers without it.${old}`;
    return { tone: 'bad', title: 'Redis is not answering', text };
  }
  return healthOf(view.problems);
}
