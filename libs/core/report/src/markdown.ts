import { grouped, plain } from '@amba/common';
import { figureColumns, partsOf, type Block, type Cell, type Inline } from './document.ts';

/** Words and punctuation that no kind of Markdown takes for markup or a link. */
const HARMLESS = /^(?:[\p{L}\p{M}\p{N} ,;'"()%]|(?<!-)-|[:.](?= |$)|(?<=\d)[:.](?=\d))*$/u;

export function toMarkdown(blocks: readonly Block[]): string {
  return blocks.flatMap(block).join('\n\n');
}

function block(block: Block): string | [] {
  switch (block.kind) {
    case 'title':
      return `# ${block.text}`;
    case 'heading':
      return `## ${block.text}`;
    case 'paragraph':
    case 'quote':
      return block.parts.map((part) => inline(part, false)).join('');
    case 'table': {
      const rule = figureColumns(block).map((isFigure) => (isFigure ? '--:' : '---'));
      return [block.head, rule, ...block.rows]
        .map((row) => `| ${row.map(cell).join(' | ')} |`)
        .join('\n');
    }
    case 'chart':
      return [];
  }
}

function cell(cell: Cell): string {
  if (typeof cell === 'number') return grouped(cell);
  return partsOf(cell)
    .map((part) => inline(part, true))
    .join('');
}

/** Other people's text goes in a code span, where not even an address becomes a link. */
function inline(part: Inline, inTable: boolean): string {
  if (typeof part === 'string') return part;
  const text = plain('code' in part ? part.code : part.text).trim();
  if (text === '' || ('text' in part && HARMLESS.test(text))) return text;
  // Readers disagree on whether \| in a table's code span ends the cell.
  if (inTable && text.includes('\\|')) {
    return text.replace(/[!-/:-@[-`{-~]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  }
  const longestRun = Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const [fence, space] = ['`'.repeat(longestRun + 1), longestRun > 0 ? ' ' : ''];
  return fence + space + (inTable ? text.replaceAll('|', '\\|') : text) + space + fence;
}
