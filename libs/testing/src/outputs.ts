import { roomFor } from '@amba/common';
import type { Intent, Output, OutputRecord, Written } from '@amba/ports';

/** Plans a write of the records, as a parser does before it keeps the intent in Redis. */
export async function intend(output: Output, records: readonly OutputRecord[]): Promise<Intent> {
  return { place: (await output.plan()).place, keys: records.map(({ key }) => key) };
}

/** Writes all the records, in as many intents as the output asks for, and gives the refusals. */
export async function writeAll(
  output: Output,
  records: readonly OutputRecord[],
): Promise<Written['refused']> {
  const refusals: Written['refused'][number][] = [];
  for (let open = records; open.length > 0;) {
    const { place, maxBytes } = await output.plan();
    let bytes = 0;
    const some = open.filter(({ value }, at) => (bytes += roomFor(value)) <= maxBytes || at === 0);
    const written = await output.write({ place, keys: some.map(({ key }) => key) }, some);
    if (written === 'held') throw new Error('An output said that its own plan is held');
    refusals.push(...written.refused);
    const ended = new Set([...written.stored, ...written.refused.map(({ key }) => key)]);
    open = open.filter(({ key }) => !ended.has(key));
  }
  return refusals;
}
