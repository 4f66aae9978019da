import type { OutputKind } from '@amba/ports';
import { fileSettings, type FileSettings } from './settings.ts';

export { makeFolder, syncFolder } from './disk.ts';

export const fileOutput: OutputKind<FileSettings> = {
  settings: fileSettings,
  open: async (settings, context) =>
    new (await import('./file-output.ts')).FileOutput(settings, context),
  setAside: async ({ path }, at) => (await import('./set-aside.ts')).prepareSetAside(path, at),
  check: async ({ path }) => (await import('./disk.ts')).checkPath(path),
};
