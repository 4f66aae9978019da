import { durationMs, sizeBytes } from '@amba/units';
import * as z from 'zod';

export const fileSettings = z
  .preprocess(
    (path) => (typeof path === 'string' ? { path } : path),
    z.strictObject({
      path: z.string().min(1),
      gzip: z.boolean().default(false),
      rotateSize: sizeBytes.prefault('1GB'),
      rotateEvery: durationMs.optional(),
      retention: durationMs.optional(),
    }),
  )
  .transform((file) => {
    const gzip = file.gzip || file.path.endsWith('.gz');
    const path = gzip ? file.path.replace(/(\.gz)?$/, '.gz') : file.path;
    // Parsers on two hosts agree on this even if their folders differ.
    return { ...file, gzip, path, pathAsWritten: path };
  });

export type FileSettings = z.output<typeof fileSettings>;
