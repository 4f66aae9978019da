import type { TableSettings } from '@amba/formats';
import type { Encoder } from './encoder.ts';

export type { Encoder };

/** Formats whose file is whole only at its end, and so suit `export` and `convert` but no output. */
export async function loadEncoder({ format }: TableSettings): Promise<Encoder> {
  if (format === 'xlsx') return (await import('./xlsx.ts')).encodeWorkbook;
  return (await import('./parquet.ts')).encodeParquet;
}
