import { createFormat, type Format, type FormatSettings, type FormatWatcher } from '@amba/formats';
import { UserModule } from './user-module.ts';

/** A built-in format, or the one that a user's module defines. */
export async function loadFormat(
  settings: FormatSettings,
  watcher?: FormatWatcher,
): Promise<Format> {
  if (settings.format !== 'module') return createFormat(settings);
  const format = new UserModule(settings, watcher);
  await format.load();
  return format;
}
