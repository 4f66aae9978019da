import { plural } from '@amba/common';
import type { Status } from '@amba/health';
import { describeOutlook, type BudgetView, type UsageView } from '@amba/spending';
import { html, nothing } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';
import { date, number, type Clock } from './format.ts';
import { badge, bar, card, note, scrolling, type Html } from './parts.ts';

function allowance(title: string, used: number, limit: number | undefined, noun: string): Html {
  const share = limit ? ` of ${number(limit)} ${noun} (${Math.floor((100 * used) / limit)}%)` : '';
  return html`<div class="allowance">
    <span>${title}</span>
    <span><b>${number(used)}</b>${share}</span>
    ${limit ? bar(used, limit) : nothing}
  </div>`;
}

function outlook(view: UsageView | BudgetView, limit: number, now: number): Html {
  const tone = view.used >= limit ? 'bad' : view.exhaustedAt === null ? 'good' : 'warn';
  return badge(tone, describeOutlook(view, now));
}

export function usage({ at, usage, received, budget, budgets }: Status, clock: Clock): Html {
  const account = usage
    ? html`${allowance('Counted by X', usage.used, usage.cap, 'cap')}
        <div>
          ${usage.cap > 0 ? outlook(usage, usage.cap, at) : badge('plain', 'X reports no cap')}
          ${note(`Resets on ${date(usage.resetAt)}. Read from X ${clock(usage.at)}.`)}
        </div>`
    : note("X has not reported this month's usage.");
  const content = html`<div class="stack">
    ${account} ${allowance('Received today', received.today, budget.daily, 'budget')}
    ${allowance('Received this month', received.thisMonth, budget.monthly, 'budget')}
    ${budgets.map((view) => outlook(view, view.limit, at))}
    ${note(budgets.length === 0 && 'No budget is set.')}
  </div>`;
  return card('Usage', content, 'tweets');
}

let ranking: string[] = [];

export function matches({ matches }: Status): Html {
  const counts = new Map(Object.entries(matches));
  const countOf = (tag: string): number => counts.get(tag) ?? 0;
  // Moving a row would end a selection in it.
  if (getSelection()?.type !== 'Range' || ranking.length !== counts.size) {
    ranking = [...counts.keys()].sort((a, b) => countOf(b) - countOf(a) || a.localeCompare(b));
  }
  const most = Math.max(...counts.values());
  const row = (tag: string): Html =>
    html`<li><bdi>${tag}</bdi>${bar(countOf(tag), most)}<span>${number(countOf(tag))}</span></li>`;
  const list = scrolling(
    html`<ol class="matches">
      ${repeat(ranking, (tag) => tag, row)}
    </ol>`,
  );
  const content = counts.size > 0 ? list : note('None yet.');
  return card('Matches per rule', content, plural(counts.size, 'tag'));
}
