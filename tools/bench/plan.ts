/** How often each measure is taken. Reports give the median. */
export const ROUNDS = 3;
/** The tweets of one burst from X, and the usual backlog. */
export const TWEETS = 30_000;
/** Sent before a stream is measured, so that no contender is timed while it compiles. */
export const WARM_UP_TWEETS = 20_000;
/** The tweets of the archive that is converted and imported. */
export const ARCHIVE_TWEETS = 100_000;
/** The longest that one step may take before the benchmark gives up. */
export const PATIENCE_MS = 180_000;

/** Runs the contenders in turn, round after round, so that a slow spell hits them all alike. */
export async function inTurn<Name extends string, Result>(
  contenders: Record<Name, () => Result | Promise<Result>>,
  rounds = ROUNDS,
): Promise<Record<Name, Result[]>> {
  const results = {} as Record<Name, Result[]>;
  for (let round = 0; round < rounds; round++) {
    for (const name of Object.keys(contenders) as Name[]) {
      (results[name] ??= []).push(await contenders[name]());
    }
  }
  return results;
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}

/** The median of each figure on its own. */
export function medians<Figure extends string>(
  results: Record<Figure, number>[],
): Record<Figure, number> {
  const figures = Object.keys(results[0]!) as Figure[];
  const entries = figures.map((figure) => [figure, median(results.map((one) => one[figure]))]);
  return Object.fromEntries(entries) as Record<Figure, number>;
}
