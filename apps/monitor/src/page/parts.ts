import type { Tone } from '@amba/health';
import { html, nothing, type TemplateResult } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';

export type Html = TemplateResult;
type Content = Html | HTMLElement | string | undefined;

export interface Column<Row> {
  title: string;
  kind?: 'number';
  cell: (row: Row) => Content;
}

/** Each tone has its own shape too, for readers who cannot tell the colours apart. */
const SHAPES: Record<Tone, string> = {
  good: 'M8 0a8 8 0 1 0 0 16A8 8 0 0 0 8 0zm3.3 4.7 1.2 1.2L7 11.4 3.5 7.9l1.2-1.2L7 9z',
  warn: 'M8 .5 16 15H0zM7.2 5.5v5h1.6v-5zm0 6.1v1.6h1.6v-1.6z',
  bad: 'M4.7 0h6.6L16 4.7v6.6L11.3 16H4.7L0 11.3V4.7zm.8 4.3L4.3 5.5 6.8 8l-2.5 2.5 1.2 1.2L8 9.2l2.5 2.5 1.2-1.2L9.2 8l2.5-2.5-1.2-1.2L8 6.8z',
  plain: 'M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1zm0 2a5 5 0 1 1 0 10A5 5 0 0 1 8 3z',
};

export function icon(tone: Tone): Html {
  return html`<svg viewBox="0 0 16 16" aria-hidden="true"><path d=${SHAPES[tone]} /></svg>`;
}

export function badge(tone: Tone, text: string): Html {
  return html`<span class="badge ${tone}">${icon(tone)}${text}</span>`;
}

export function note(text: string | undefined | false): Html {
  return html`${text ? html`<p class="note">${text}</p>` : nothing}`;
}

/** It repeats a figure that stands beside it, so screen readers skip it. */
export function bar(value: number, max: number): Html {
  return html`<progress aria-hidden="true" max=${max} value=${value}></progress>`;
}

export function card(title: string, content: Content, aside?: Content): Html {
  return html`<section class="card" aria-label=${title}>
    <header>
      <h2>${title}</h2>
      <span class="note">${aside}</span>
    </header>
    ${content}
  </section>`;
}

/** Rows are keyed, so that a new one does not disturb a selection in another. */
export function table<Row>(rows: Row[], key: (row: Row) => unknown, columns: Column<Row>[]): Html {
  if (rows.length === 0) return note('None.');
  const cell = (row: Row, { title, kind, cell }: Column<Row>): Html =>
    html`<td class=${kind ?? ''} data-title=${title}>${cell(row)}</td>`;
  const line = (row: Row): Html =>
    html`<tr>
      ${columns.map((column) => cell(row, column))}
    </tr>`;
  return html`<table class="rows">
    <thead>
      <tr>
        ${columns.map(({ title, kind = '' }) => html`<th class=${kind}>${title}</th>`)}
      </tr>
    </thead>
    <tbody>
      ${repeat(rows, key, line)}
    </tbody>
  </table>`;
}

/** A long list scrolls within its card, by keyboard too. */
export function scrolling(content: Html): Html {
  return html`<div class="scrolling" tabindex="0">${content}</div>`;
}
