import bytes from 'bytes';
import ms, { type StringValue } from 'ms';
import * as z from 'zod';

// A bare number is refused: "30" could mean seconds or milliseconds, bytes or megabytes.
function quantity(
  pattern: RegExp,
  example: string,
  parse: (text: string) => number | null,
): z.ZodType<number, string> {
  const error = `needs a positive number and a unit, such as ${example}`;
  return z
    .string({ error })
    .trim()
    .regex(pattern, error)
    .transform(parse)
    .pipe(z.number({ error }).positive(error));
}

/** "30s", "10 min" or "7d", as milliseconds. A capital M, which could mean months, is refused. */
export const durationMs = quantity(/^[\d.]+ *(?!M$)[a-zA-Z]+$/, '30s, 10m or 2h', (text) =>
  ms(text as StringValue),
);

/** "64MB" or "1 GiB", as bytes. */
export const sizeBytes = quantity(/^[\d.]+ *([kmgt]i?)?b$/i, '64MB or 1GB', (text) =>
  bytes.parse(text.replace(/i/i, '')),
);

/** A list of names, typed as a YAML list or with commas. */
export const names = z.preprocess(
  (value) => (typeof value === 'string' ? value.split(/[\s,]+/).filter(Boolean) : value),
  z.array(z.string().trim().min(1)),
);

/** A section may be absent, or empty because every line of it is commented out. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return z.preprocess((value) => value ?? {}, z.strictObject(shape));
}

export function count(least: number): z.ZodType<number> {
  const unquoted = (value: unknown): unknown =>
    /^\d+$/.test(String(value)) ? Number(value) : value;
  const error = `must be a whole number from ${least} up, written without separators`;
  return z.preprocess(unquoted, z.int({ error }).min(least));
}
