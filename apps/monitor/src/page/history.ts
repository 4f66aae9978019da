import { duration } from '@amba/common';
import type { GapView } from '@amba/gaps';
import type { Incident, Status } from '@amba/health';
import { html } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';
import { dateTime, number, plural } from './format.ts';
import type { Tone } from './knowledge.ts';
import { badge, card, note, scrolling, table, type Html } from './parts.ts';

const GAP_TONES: Record<GapView['state'], Tone> = {
  filled: 'good',
  waiting: 'plain',
  'partly filled': 'warn',
  open: 'bad',
  lost: 'bad',
};

export function gaps({ at, gaps, gapCount }: Status): Html {
  const name = ({ id, startAt }: GapView): Html =>
    html`<b>${dateTime(startAt)}</b>${note(id !== null && `gap ${id}`)}`;
  const state = ({ state, why }: GapView): Html =>
    html`${badge(GAP_TONES[state], state)}${note(why)}`;
  const rows = table(gaps, ({ id }) => id, [
    { title: 'Gap', cell: name },
    { title: 'State', cell: state },
    { title: 'Cause', cell: ({ cause }) => cause },
    { title: 'Length', kind: 'number', cell: (gap) => duration((gap.endAt ?? at) - gap.startAt) },
    { title: 'Found', kind: 'number', cell: ({ found }) => number(found) },
  ]);
  return card('Gaps', scrolling(rows), `${plural(gapCount, 'gap')} recorded`);
}

type LogEntry = [name: string, state: Html, at: number, text: string];

function log(title: string, entries: LogEntry[]): Html {
  const line = ([name, state, at, text]: LogEntry): Html =>
    html`<li>
      <b>${name}</b>${state}
      <p class="note"><time>${dateTime(at)}</time> · ${text}</p>
    </li>`;
  const list = html`<ol class="log">
    ${repeat(entries, ([name, , at]) => `${name} ${at}`, line)}
  </ol>`;
  return card(title, entries.length > 0 ? scrolling(list) : note('None.'));
}

function stateOf({ level, openedAt, goneAt, closedAt }: Incident): Html {
  if (closedAt !== undefined)
    return badge('plain', `over after ${duration((goneAt ?? closedAt) - openedAt)}`);
  if (goneAt !== undefined) return badge('plain', 'recovering');
  return badge(level === 'alarm' ? 'bad' : 'warn', `open ${level}`);
}

export function incidents(incidents: Incident[]): Html {
  const entry = (one: Incident): LogEntry => [one.title, stateOf(one), one.openedAt, one.detail];
  return log('Incidents', incidents.map(entry));
}

export function restarts({ restarts }: Status): Html {
  const entry = ({ id, at, kind, reason }: Status['restarts'][number]): LogEntry => [
    id,
    html`<span class="note">${kind}</span>`,
    at,
    reason,
  ];
  return log('Restarts', restarts.map(entry));
}
