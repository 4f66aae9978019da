import { duration } from '@amba/common';
import type { GapView } from '@amba/gaps';
import { describeGapCount, type Incident, type Status, type Tone } from '@amba/health';
import { html } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';
import { dateTime, number } from './format.ts';
import { badge, card, note, scrolling, table, type Html } from './parts.ts';

const GAP_TONES: Record<GapView['state'], Tone> = {
  filled: 'good',
  waiting: 'plain',
  searched: 'plain',
  'partly searched': 'warn',
  'not searched': 'warn',
  open: 'bad',
  lost: 'bad',
};

export function gaps(status: Status): Html {
  const { at, gaps } = status;
  const name = ({ id, startAt }: GapView): Html =>
    html`<b>${dateTime(startAt)}</b>${note(id !== null && `gap ${id}`)}`;
  const state = ({ state, why }: GapView): Html =>
    html`${badge(GAP_TONES[state], state)}${note(why)}`;
  const rows = table(gaps, ({ id }) => id, [
    { title: 'Gap', cell: name },
    { title: 'State', cell: state },
    { title: 'Cause', cell: ({ cause }) => cause },
    { title: 'Length', kind: 'number', cell: (gap) => duration((gap.endAt ?? at) - gap.startAt) },
    {
      title: 'Recovered',
      kind: 'number',
      cell: ({ recovered }) => (recovered === null ? 'not counted' : number(recovered)),
    },
  ]);
  return card('Gaps', scrolling(rows), describeGapCount(status));
}

interface LogEntry {
  name: string;
  at: number;
  text: string;
  state?: Html;
  latest?: string | false;
}

function log(title: string, entries: LogEntry[]): Html {
  const line = ({ name, at, text, state, latest }: LogEntry): Html =>
    html`<li>
      <b>${name}</b>${state}
      <p class="note"><time>${dateTime(at)}</time> · ${text}</p>
      ${note(latest && `Now: ${latest}`)}
    </li>`;
  const list = html`<ol class="log">
    ${repeat(entries, ({ name, at }) => `${name} ${at}`, line)}
  </ol>`;
  return card(title, entries.length > 0 ? scrolling(list) : note('None.'));
}

function stateOf({ level, over, openedAt, goneAt, closedAt }: Incident): Html {
  if (goneAt === undefined && closedAt === undefined) {
    if (over) return badge('plain', 'over');
    return badge(level === 'alarm' ? 'bad' : 'warn', 'ongoing');
  }
  const unconfirmed = level === 'alarm' && closedAt === undefined ? ', unless it returns' : '';
  return badge('plain', `over after ${duration((goneAt ?? closedAt!) - openedAt)}${unconfirmed}`);
}

export function incidents(incidents: Incident[]): Html {
  const entry = (incident: Incident): LogEntry => {
    const { title: name, openedAt: at, detail: text, goneAt, latest } = incident;
    return { name, at, text, state: stateOf(incident), latest: goneAt === undefined && latest };
  };
  return log('Incidents', incidents.map(entry));
}

export function restarts({ restarts }: Status): Html {
  const entries = restarts.map(({ id, at, reason }) => ({ name: id, at, text: reason }));
  return log('Restarts', entries);
}
