import { createFormat, type Format, type FormatSettings } from '@amba/formats';
import { loadUserModule } from './user-module.ts';

/** A built-in format, or the one that a user's module defines. */
export async function loadFormat(settings: FormatSettings): Promise<Format> {
  return settings.format === 'module' ? loadUserModule(settings.module) : createFormat(settings);
}
