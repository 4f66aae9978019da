import type { OutputKind } from '@amba/ports';
import { fileSettings, type FileSettings } from './settings.ts';

export const fileOutput: OutputKind<FileSettings> = {
  settings: fileSettings,
  open: async (settings, { header, timeoutMs }) =>
    new (await import('./file-output.ts')).FileOutput(settings, header, timeoutMs),
  check: async ({ path }) => (await import('./disk.ts')).checkPath(path),
};
