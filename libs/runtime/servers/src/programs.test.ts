import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { ensurePrograms } from './programs.ts';

// The PATH holds nothing but these scripts, so no test can reach a real package manager.
let bin;
const script = (name, body) =>
  writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });

beforeEach(() => {
  bin = mkdtempSync(join(tmpdir(), 'bin-'));
  vi.stubEnv('PATH', bin);
  vi.spyOn(process, 'getuid').mockReturnValue(1000);
  vi.spyOn(console, 'error').mockImplementation(() => {});
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

it.each([
  ['redis', 'redis-server', 'Redis server v=7.0.15 sha=00000000:0'],
  ['redis', 'redis-server', 'Redis server v=10.2.0 sha=00000000:0'],
  ['java', 'java', 'openjdk version "17.0.15" 2025-04-15'],
  ['java', 'java', 'openjdk version "25" 2025-09-16 LTS'],
])('accepts %s from %s saying %s', async (program, command, version) => {
  script(command, `echo '${version}' >&2`);
  await expect(ensurePrograms([program])).resolves.toBeUndefined();
});

it.each([
  ['redis', 'redis-server', 'Redis server v=6.2.14', /Redis 7.0 or later, but .* version 6\./],
  ['java', 'java', 'java version "1.8.0_402"', /Java 17 or later, but .* version 8\./],
])('refuses an old %s', async (program, command, version, message) => {
  script(command, `echo '${version}'`);
  await expect(ensurePrograms([program])).rejects.toThrow(message);
});

it('installs only what is missing, once for callers side by side', async () => {
  script('kcat', '');
  script('sudo', '[ "$1" = -n ] && shift && "$@"');
  script('apt-get', `echo "$@" >> ${bin}/calls; [ $1 = update ] || : > ${bin}/mvn`);
  await Promise.all([ensurePrograms(['kcat', 'maven']), ensurePrograms(['maven'])]);
  expect(readFileSync(join(bin, 'calls'), 'utf8')).toBe(
    'update\ninstall -y --no-install-recommends maven\n',
  );
});

it.each([
  [
    'apt-get',
    'sudo apt-get update && sudo apt-get install -y --no-install-recommends redis-server maven',
  ],
  ['dnf', 'sudo dnf install -y redis maven'],
  ['brew', 'brew install redis maven'],
])('gives one line to run when %s cannot be used', async (manager, line) => {
  script('sudo', 'exit 1');
  script(manager, 'exit 1');
  await expect(ensurePrograms(['redis', 'maven'])).rejects.toThrow(
    `This command needs Redis 7.0 or later and Maven. Run this, and try again:\n  ${line}`,
  );
});

it('notices an install that supplied nothing', async () => {
  script('brew', '');
  await expect(ensurePrograms(['maven'])).rejects.toThrow('brew did not supply Maven.');
});

it('names the programs where there is no known package manager', async () => {
  await expect(ensurePrograms(['java'])).rejects.toThrow('needs Java 17 or later. Install that');
});
