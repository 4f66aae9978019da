/** From `startAt` up to, and not including, `endAt`. */
export interface Span {
  readonly startAt: number;
  readonly endAt: number;
}

/** The same time, as sorted spans that neither touch nor overlap. */
export function merged(spans: readonly Span[]): Span[] {
  const result: { startAt: number; endAt: number }[] = [];
  for (const { startAt, endAt } of spans.toSorted((a, b) => a.startAt - b.startAt)) {
    if (endAt <= startAt) continue;
    const last = result.at(-1);
    if (last && startAt <= last.endAt) last.endAt = Math.max(last.endAt, endAt);
    else result.push({ startAt, endAt });
  }
  return result;
}

/** The parts of `whole` that lie in none of the spans. */
export function holesIn(whole: Span, spans: readonly Span[]): Span[] {
  const inside = merged(spans.map((span) => clipped(span, whole)));
  return [whole.startAt, ...inside.map(({ endAt }) => endAt)]
    .map((startAt, at) => ({ startAt, endAt: inside[at]?.startAt ?? whole.endAt }))
    .filter((hole) => lengthOf(hole) > 0);
}

export function clipped(span: Span, to: Span): Span {
  return { startAt: Math.max(span.startAt, to.startAt), endAt: Math.min(span.endAt, to.endAt) };
}

export const lengthOf = ({ startAt, endAt }: Span): number => Math.max(0, endAt - startAt);

/** How much of `whole` the spans take. They must not overlap each other. */
export function timeIn(whole: Span, spans: readonly Span[]): number {
  return spans.reduce((sum, span) => sum + lengthOf(clipped(span, whole)), 0);
}
