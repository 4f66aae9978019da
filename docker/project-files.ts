import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { nodeFileTrace } from '@vercel/nft';
import { parseDocument, visit } from 'yaml';

export type Role = 'fetcher' | 'parser';

export const SETTINGS_FILES = ['amba-twitter.yaml', 'amba-twitter.yml'];

/** The variables that services.yaml keeps from each worker. */
const WITHHELD: Record<Role, RegExp> = {
  fetcher: /^(SMTP_|ALERT_|KAFKA_SASL_|KAFKA_TLS_(CA|CERT|KEY))/,
  parser: /^(SMTP_|ALERT_|TWITTER_BEARER_TOKEN)/,
};

const isModule = (path: string): boolean => /\.[cm]?[jt]s$/.test(path);

/**
 * The files of the project that a worker uses, as relative paths: the settings, the files that they
 * and its variables name, and for a parser its modules with all that those import or read.
 */
export async function filesFor(
  role: Role,
  project: string,
  variables: NodeJS.ProcessEnv,
): Promise<string[]> {
  const valuesOf = (withheld: boolean): string[] =>
    Object.entries(variables).flatMap(([name, value = '']) =>
      WITHHELD[role].test(name) === withheld ? [resolve('/', value.trim())] : [],
    );
  const chosen = variables.AMBA_CONFIG?.trim();
  const settings = (chosen ? [chosen] : SETTINGS_FILES).map((file) => resolve(project, file));
  const named = [...settings, ...settings.filter(isFile).flatMap(pathsIn), ...valuesOf(false)]
    .filter((path) => path.startsWith(`${project}/`))
    .filter(isFile);

  const modules = role === 'parser' ? named.filter(isModule) : [];
  const { fileList } = await nodeFileTrace(modules, { base: project, processCwd: '/data' });
  const used = [...named.filter((path) => !isModule(path)), ...modules, ...fileList];
  const secrets = new Set(valuesOf(true));
  // One file can serve two variables, and a worker does not start without those that it is given.
  for (const [name, value = ''] of Object.entries(variables)) {
    if (name.endsWith('_FILE') && !WITHHELD[role].test(name))
      secrets.delete(resolve('/', value.trim()));
  }
  return [...new Set(used.map((path) => resolve(project, path)))]
    .filter((path) => !secrets.has(path) && !basename(path).startsWith('.env'))
    .map((path) => relative(project, path));
}

/** Any text may be a path. The settings need not be valid: it is for the workers to say so. */
function pathsIn(settings: string): string[] {
  const paths: string[] = [];
  visit(parseDocument(readFileSync(settings, 'utf8')), {
    Scalar: (_, { value }) => void paths.push(resolve(dirname(settings), String(value))),
  });
  return paths;
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    // Most texts are no path, and some are too long to be one.
    return false;
  }
}
