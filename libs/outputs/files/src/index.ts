import type { OutputKind } from '@amba/ports';
import type { ClosedFile } from './rewrite.ts';
import { fileSettings, type FileSettings } from './settings.ts';

export { makeFolder, syncFolder } from './disk.ts';
export { FileNames } from './names.ts';
export type { ClosedFile };

// These two load a native module, which most commands do not need.

/** A lock that the system frees when this process dies. Nothing if another process holds it. */
export const lockFile = async (path: string): Promise<{ release(): Promise<void> } | undefined> =>
  (await import('./lock-file.ts')).LockFile.lock(path);

export const withClosedFile = async <T>(
  path: string,
  use: (file: ClosedFile) => Promise<T>,
): Promise<T> => (await import('./rewrite.ts')).withClosedFile(path, use);

export const fileOutput: OutputKind<FileSettings> = {
  settings: fileSettings,
  open: async (settings, context) =>
    new (await import('./file-output.ts')).FileOutput(settings, context),
  setAside: async ({ path }, at) => (await import('./set-aside.ts')).prepareSetAside(path, at),
  check: async ({ path }) => (await import('./disk.ts')).checkPath(path),
};
