import { grouped, plain } from '@amba/common';
import {
  figureColumns,
  partsOf,
  type Block,
  type Cell,
  type Chart,
  type Table,
} from './document.ts';
import { STYLE } from './style.ts';

/** Longer cells may wrap. Shorter ones, such as times, stay on one line. */
const LONGEST_UNBROKEN = 22;
/** So that a chart of one day is still a bar. */
const FEWEST_PLACES = 7;
/** Of a chart's height of 100, so that a short gap or a single tweet can be seen. */
const THINNEST = 1.5;

const escaped = (text: string): string =>
  plain(text).replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** One file that runs no script and loads nothing. */
export function toHtml(blocks: readonly Block[]): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Collection report</title>
<style>${STYLE}</style>
<main>
${blocks.map(block).join('\n')}
</main>
</html>`;
}

function block(block: Block): string {
  switch (block.kind) {
    case 'title':
      return `<h1>${escaped(block.text)}</h1>`;
    case 'heading':
      return `<h2>${escaped(block.text)}</h2>`;
    case 'paragraph':
      return `<p>${content(block.parts)}</p>`;
    case 'quote':
      return `<blockquote>${content(block.parts)}</blockquote>`;
    case 'table':
      return table(block);
    case 'chart':
      return chart(block);
  }
}

function content(cell: Cell): string {
  if (typeof cell === 'number') return grouped(cell);
  return partsOf(cell)
    .map((part) => {
      if (typeof part === 'string') return escaped(part);
      // bdi keeps right-to-left text from reordering what stands beside it.
      if ('text' in part) return `<bdi>${escaped(part.text)}</bdi>`;
      return `<code><bdi>${escaped(part.code)}</bdi></code>`;
    })
    .join('');
}

function table(table: Table): string {
  const figures = figureColumns(table);
  const row = (tag: string, cells: readonly Cell[]): string => {
    const written = cells.map(content).map((html, column) => {
      const isLong = html.replace(/<[^>]*>/g, '').length > LONGEST_UNBROKEN;
      const classes = [figures[column] && 'figure', isLong && 'long'].filter(Boolean).join(' ');
      return `<${tag}${classes && ` class="${classes}"`}>${html}</${tag}>`;
    });
    return `<tr>${written.join('')}</tr>`;
  };
  const body = table.rows.map((cells) => row('td', cells)).join('\n');
  return `<div class="table" tabindex="0"><table><thead>${row('th', table.head)}</thead><tbody>\n${body}</tbody></table></div>`;
}

/** The drawing stretches to any width. Its labels are outside it, and so keep their size. */
function chart({ title, size, series, bars, labels }: Chart): string {
  const most = Math.max(...bars.map(({ values }) => values.reduce((a, b) => a + b, 0)));
  const places = Math.max(bars.length, FEWEST_PLACES);
  const drawn = bars.map(({ label, values }, at) => {
    let sum = 0;
    const parts = values.map((value, index) => {
      if (value === 0) return '';
      sum += value;
      const height = Math.max(THINNEST, (100 * value) / most);
      const y = Math.min(100 - (100 * sum) / most, 100 - height);
      return `<rect class="${series[index]!.colour}" x="${at}.05" width=".9" y="${y.toFixed(1)}" height="${height.toFixed(1)}"/>`;
    });
    return parts.some(Boolean) ? `<g><title>${escaped(label)}</title>${parts.join('')}</g>` : '';
  });
  const legend = series
    .filter(({ name }, index) => name && bars.some(({ values }) => values[index]! > 0))
    .map(({ name, colour }) => `<span><i class="${colour}"></i>${escaped(name)}</span>`);
  const ends = [...new Set([labels.start, labels.end])].map(
    (end) => `<span>${escaped(end)}</span>`,
  );
  return `<figure class="${size}"><figcaption><b>${content(title)}</b>${legend.join('')}</figcaption>
<small>${escaped(labels.top)}</small>
<svg role="img" aria-label="Bar chart" viewBox="0 0 ${places} 100" preserveAspectRatio="none">${drawn.join('')}</svg>
<small style="width:${((100 * bars.length) / places).toFixed(0)}%">${ends.join('')}</small></figure>`;
}
