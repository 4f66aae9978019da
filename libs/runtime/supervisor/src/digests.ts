import { hash } from 'node:crypto';
import { hostname } from 'node:os';
import { ensureFolderId, type Config, type SettingsSource } from '@amba/config';
import type { Role, WorkerRecord } from '@amba/health';
import type { Applicant } from './admission.ts';

// Settings are compared as they were written. With defaults and full paths in them, they would
// differ between two versions of the program, and between two working folders.

interface Written {
  rules?: ({ tag?: string; preset?: string } | string)[] | null;
  outputs?: object | null;
}

/** The order of keys makes no difference. */
function digest(value: unknown): string {
  const sorted = (_: string, item: unknown): unknown =>
    item instanceof Object && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item;
  return hash('sha256', JSON.stringify(value ?? null, sorted)).slice(0, 12);
}

export function applicantOf(roles: Role[], config: Config): Applicant {
  const { dataDir, pipeline, source } = config;
  const { rules, outputs }: Written = { ...source.file?.sections, ...source.flags };
  const [host, folderId] = [hostname(), ensureFolderId(dataDir)];
  const invocation = digest([source.chosen, source.flags]);
  const key = digest([folderId ?? host, dataDir, [...new Set(roles)], invocation]);
  return {
    ...{ key, roles, host, dataDir, folderId, invocation },
    pipeline: pipeline ?? key,
    named: pipeline !== undefined,
    hasFile: source.file !== undefined,
    declinesFile: source.kind === 'declined',
    token: config.x.token && digest(config.x.token),
    rules: [rules ?? []].flat().map(digest),
    ruleTags: [rules ?? []]
      .flat()
      .map((rule) => digest(typeof rule === 'string' ? rule : (rule.tag ?? rule.preset ?? rule))),
    outputs: Object.entries(outputs ?? { default: null }).map(digest),
  };
}

export function settingsOf(
  role: Role,
  member: string,
  { file, flags }: SettingsSource,
): WorkerRecord['settings'] {
  const { rules, outputs }: Written = flags;
  const sections = Object.entries(file?.sections ?? {}).filter(([, value]) => value !== null);
  return {
    member,
    sections: Object.fromEntries(sections.map(([name, value]) => [name, digest(value)])),
    flags: digest(role === 'parser' ? outputs : rules),
  };
}
