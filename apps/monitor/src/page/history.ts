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
  const rows = table(gaps, ({ id }) => id, [
    {
      title: 'Gap',
      cell: ({ id, startAt }) =>
        html`<b>${dateTime(startAt)}</b>${note(id !== null && `gap ${id}`)}`,
    },
    {
      title: 'State',
      kind: 'prose',
      cell: ({ state, why }) => html`${badge(GAP_TONES[state], state)}${note(why)}`,
    },
    { title: 'Cause', kind: 'prose', cell: ({ cause }) => cause },
    {
      title: 'Length',
      kind: 'number',
      cell: ({ startAt, endAt }) => duration((endAt ?? at) - startAt),
    },
    { title: 'Found', kind: 'number', cell: ({ found }) => number(found) },
  ]);
  return card('Gaps', scrolling(rows), `${plural(gapCount, 'gap')} recorded`);
}

function log<Entry>(
  entries: Entry[],
  key: (entry: Entry) => string,
  line: (entry: Entry) => Html,
): Html {
  if (entries.length === 0) return note('None.');
  return scrolling(
    html`<ol class="log">
      ${repeat(entries, key, (entry) => html`<li>${line(entry)}</li>`)}
    </ol>`,
  );
}

function stateOf({ level, openedAt, goneAt, closedAt }: Incident): Html {
  if (closedAt !== undefined)
    return badge('plain', `over after ${duration((goneAt ?? closedAt) - openedAt)}`);
  if (goneAt !== undefined) return badge('plain', 'recovering');
  return badge(level === 'alarm' ? 'bad' : 'warn', `open ${level}`);
}

export function incidents(incidents: Incident[]): Html {
  const line = (incident: Incident): Html =>
    html`<b>${incident.title}</b>${stateOf(incident)}
      <p class="note"><time>${dateTime(incident.openedAt)}</time> · ${incident.detail}</p>`;
  return card(
    'Incidents',
    log(incidents, ({ key, openedAt }) => `${key} ${openedAt}`, line),
  );
}

export function restarts({ restarts }: Status): Html {
  const line = ({ id, at, kind, reason }: Status['restarts'][number]): Html =>
    html`<b>${id}</b><span class="note">${kind}</span>
      <p class="note"><time>${dateTime(at)}</time> · ${reason}</p>`;
  return card(
    'Restarts',
    log(restarts, ({ id, at }) => `${id} ${at}`, line),
  );
}
