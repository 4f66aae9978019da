import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';

/** The value of AMBA_CONFIG that asks for no settings file. */
export const NO_SETTINGS = 'none';

/** A settings file as it was read, before defaults and checks. */
export interface SettingsFile {
  path: string;
  sections: object;
}

/** Where a configuration's settings came from. */
export interface SettingsSource {
  /** `copy`: the file is missing or empty, so its last copy stands in. `declined`: none, on purpose. */
  kind: 'file' | 'copy' | 'absent' | 'declined';
  file?: SettingsFile;
  /** The file that AMBA_CONFIG names. */
  chosen?: string;
  /** The sections that flags replaced. */
  flags: object;
}

const copyIn = (dataDir: string): string => join(dataDir, 'last-settings.json');

/** The settings file that workers last ran with in this data folder. */
export function readSettingsCopy(dataDir: string): SettingsFile | undefined {
  try {
    return JSON.parse(readFileSync(copyIn(dataDir), 'utf8')) as SettingsFile;
  } catch {
    return undefined;
  }
}

/** Call when workers start with these settings. */
export function keepSettingsCopy(dataDir: string, { kind, file }: SettingsSource): void {
  if (kind === 'declined') rmSync(copyIn(dataDir), { force: true });
  const json = JSON.stringify(file);
  if (kind !== 'file' || json === JSON.stringify(readSettingsCopy(dataDir))) return;
  const draft = `${copyIn(dataDir)}.${randomUUID()}`;
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, json, { mode: 0o600, flush: true });
    renameSync(draft, copyIn(dataDir));
  } finally {
    rmSync(draft, { force: true });
  }
}
