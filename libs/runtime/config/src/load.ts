import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { describeError, UserError } from '@amba/common';
import { definedTag, ruleDefinitionsSchema } from '@amba/rules';
import { parse as parseDotenv } from 'dotenv';
import { parse as parseYaml } from 'yaml';
import { parseConfig, type Config } from './config.ts';
import { environmentSchema } from './environment.ts';
import { NO_SETTINGS, readSettingsCopy, type SettingsSource } from './settings-copy.ts';

type Variables = Record<string, string | undefined>;

const DEFAULT_FILE = 'amba-twitter.yaml';

/** Reads the environment, `.env` and the settings file. Sections in `overrides` replace the file's. */
export function loadConfig(overrides: object = {}, environment: Variables = process.env): Config {
  const dotenv = existsSync('.env') ? parseDotenv(readText('.env', '.env')) : {};
  const variables = { ...withFiles(dotenv), ...withFiles(environment) };
  const source = { ...findSettings(variables), flags: overrides };
  const { path, sections: settings = {} } = source.file ?? {};
  const config = parseConfig({
    variables: {
      HTTPS_PROXY: variables.https_proxy,
      NO_PROXY: variables.no_proxy,
      ...variables,
    },
    settings: { ...settings, ...overrides },
    origin: source.chosen ?? basename(path ?? ''),
    baseDir: dirname(path ?? resolve(DEFAULT_FILE)),
  });
  // The file's outputs may go on naming the file's rules while flags stand in for those.
  const replaced = 'rules' in overrides && 'rules' in settings ? settings.rules : [];
  const tags =
    ruleDefinitionsSchema.safeParse(replaced, { jitless: true }).data?.map(definedTag) ?? [];
  return { ...config, source, otherTags: [...config.otherTags, ...tags] };
}

/** A file that vanishes would take the budget and the outputs with it, so its last copy stands in. */
function findSettings({
  AMBA_CONFIG: chosen,
  AMBA_DATA_DIR,
}: Variables): Omit<SettingsSource, 'flags'> {
  // Under its other common spelling the file would be ignored in silence.
  const usual = [DEFAULT_FILE, 'amba-twitter.yml'].find(existsSync);
  if (chosen === NO_SETTINGS) {
    if (usual === undefined || Object.keys(readSettings(usual)).length === 0)
      return { kind: 'declined' };
    throw new UserError(`AMBA_CONFIG is ${NO_SETTINGS}, but ${usual} holds settings. Remove one.`);
  }
  const path = chosen ?? usual;
  const sections = path === undefined ? {} : readSettings(path);
  if (path !== undefined && Object.keys(sections).length > 0) {
    return { kind: 'file', chosen, file: { path: resolve(path), sections } };
  }
  const copy = readSettingsCopy(environmentSchema.shape.AMBA_DATA_DIR.parse(AMBA_DATA_DIR));
  return { kind: copy ? 'copy' : 'absent', chosen, file: copy };
}

/** Drops empty variables, as compose passes for unset ones, and reads each NAME_FILE into NAME. */
function withFiles(given: Variables): Variables {
  const variables: Variables = Object.fromEntries(
    Object.entries(given).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
  for (const name of Object.keys(environmentSchema.shape)) {
    const path = variables[`${name}_FILE`];
    if (path === undefined) continue;
    if (variables[name]) throw new UserError(`Set ${name} or ${name}_FILE, not both.`);
    variables[name] = readText(path, `the file that ${name}_FILE names`).trim();
  }
  return variables;
}

function readSettings(file: string): object {
  // Web pages and word processors indent with no-break spaces, which YAML takes for part of a name.
  const text = readText(file, file)
    .replace(/\r\n?/g, '\n')
    .replace(/[\u00a0\u2007\u202f]/g, ' ');
  let settings: unknown;
  try {
    settings = parseYaml(text, { merge: true }) ?? {};
  } catch (error) {
    const hint = 'Indent with spaces, and put quotes around values that start with #, @ or |.';
    throw new UserError(`${file}: ${describeError(error).trimEnd()}\n${hint}`);
  }
  if (settings instanceof Object && !Array.isArray(settings)) return settings;
  throw new UserError(`${file}: must hold sections such as "rules:" and "outputs:".`);
}

function readText(path: string, label: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    // Only the code: a secret given in place of its path would be in the message.
    const reason =
      error instanceof TypeError ? 'save it as UTF-8' : (error as NodeJS.ErrnoException).code;
    throw new UserError(`Cannot read ${label}: ${reason}.`);
  }
}
