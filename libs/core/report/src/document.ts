/** Our own words, or someone else's, which must stay text: `code` is shown letter for letter. */
export type Inline = string | { readonly text: string } | { readonly code: string };

export type Cell = number | Inline | readonly Inline[];

export interface Table {
  readonly kind: 'table';
  readonly head: readonly Cell[];
  readonly rows: readonly (readonly Cell[])[];
}

/** Stacked bars. Only HTML shows it, so its figures must also be in a table or in the text. */
export interface Chart {
  readonly kind: 'chart';
  readonly title: readonly Inline[];
  readonly size: 'large' | 'small';
  readonly series: readonly { readonly name: string; readonly colour: Colour }[];
  /** Each has a value for each series. */
  readonly bars: readonly { readonly label: string; readonly values: readonly number[] }[];
  /** What the full height stands for, and the two ends of the time axis. */
  readonly labels: { readonly top: string; readonly start: string; readonly end: string };
}

export type Colour = 'blue' | 'green' | 'grey' | 'purple' | 'orange';

export type Block =
  | { readonly kind: 'title' | 'heading'; readonly text: string }
  | { readonly kind: 'paragraph' | 'quote'; readonly parts: readonly Inline[] }
  | Table
  | Chart;

export function partsOf(cell: Exclude<Cell, number>): readonly Inline[] {
  return [cell].flat();
}

/** Which columns hold figures, and so are set flush right. */
export function figureColumns({ head, rows }: Table): boolean[] {
  return head.map((_, column) => rows.some((row) => typeof row[column] === 'number'));
}
