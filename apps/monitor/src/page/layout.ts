import type { Problem } from '@amba/health';
import { html, nothing } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';
import { charts, figures, outputs, workers } from './flow.ts';
import { clockAt, dateTime } from './format.ts';
import { gaps, incidents, restarts } from './history.ts';
import { headlineOf, type Knowledge, type Pipeline } from './knowledge.ts';
import { badge, icon, type Html } from './parts.ts';
import { matches, usage } from './spending.ts';

export function layout(known: Knowledge): Html {
  const { view, pipeline } = known;
  const { tone, title, text } = headlineOf(known);
  const viewIsCurrent = known.contact && !view?.stale;
  const current = viewIsCurrent && view?.status !== undefined;
  const viewAge = viewIsCurrent ? '' : 'old';
  const pipelineAge = current ? '' : 'old';
  return html`
    <header class="masthead">
      <b><img src="icon.svg" alt="" />amba-twitter</b>
      <span class="note">${view?.at ? `Last look ${dateTime(view.at)} UTC` : nothing}</span>
    </header>
    <main>
      <div class="headline ${tone} ${current ? '' : 'pinned'}" role="status">
        ${icon(tone)}
        <h1>${title}</h1>
        <p>${text}</p>
      </div>
      <div class="stack ${viewAge}">${repeat(view?.problems ?? [], ({ key }) => key, problem)}</div>
      <div class="stack ${pipelineAge}">${pipeline && pipelineCards(pipeline, current)}</div>
      <div class="pair">
        <div class=${viewAge}>${view && incidents(view.incidents)}</div>
        <div class=${pipelineAge}>${pipeline && restarts(pipeline.status)}</div>
      </div>
    </main>
    <footer class="note">
      Times are UTC. <a href="status.json">status.json</a> · <a href="metrics">metrics</a> ·
      <a href="healthz">healthz</a>
    </footer>
  `;
}

function problem({ level, over, title, detail, remedy }: Problem): Html {
  const tone = over ? 'plain' : level === 'alarm' ? 'bad' : 'warn';
  return html`<article class="card problem">
    <header>
      <h2>${title}</h2>
      ${badge(tone, over ? 'over' : level)}
    </header>
    <p>${detail}</p>
    <p><b>Remedy:</b> ${remedy}</p>
  </article>`;
}

function pipelineCards({ status, samples }: Pipeline, current: boolean): Html {
  const clock = clockAt(status.at, current);
  return html`${figures(status, clock)} ${charts(status, samples)} ${workers(status, clock)}
    ${outputs(status, clock)}
    <div class="pair">${usage(status, clock)} ${matches(status)}</div>
    ${gaps(status)}`;
}
