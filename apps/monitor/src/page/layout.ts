import { severityOf, type Problem, type Tone } from '@amba/health';
import { html, nothing } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';
import { charts, figures, flow, outputs, workers } from './flow.ts';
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
      <span class="note">${view?.at ? `Updated ${dateTime(view.at)} UTC` : nothing}</span>
    </header>
    <main>
      <div class="headline ${tone} ${current ? '' : 'pinned'}" role="status">
        ${icon(tone)}
        <h1>${title}</h1>
        <p>${text}</p>
      </div>
      <div class="stack ${pipelineAge}">${pipeline && flow(pipeline.status)}</div>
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

const TONES = { alarm: 'bad', warning: 'warn', temporary: 'warn', over: 'plain' } satisfies Record<
  string,
  Tone
>;

function problem(problem: Problem): Html {
  const { title, detail, remedy } = problem;
  const severity = severityOf(problem);
  return html`<article class="card problem">
    <header>
      <h2>${title}</h2>
      ${badge(TONES[severity], severity)}
    </header>
    <p>${detail}</p>
    <p><b>What to do:</b> ${remedy}</p>
  </article>`;
}

function pipelineCards({ status, samples }: Pipeline, current: boolean): Html {
  const clock = clockAt(status.at, current);
  return html`${figures(status, clock)} ${charts(status, samples)} ${workers(status, clock)}
    ${outputs(status, clock)}
    <div class="pair">${usage(status, clock)} ${matches(status)}</div>
    ${gaps(status)}`;
}
