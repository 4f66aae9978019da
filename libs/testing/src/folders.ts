import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

let scratch: string | undefined;

/** A new empty folder, removed when the process or the test run ends. */
export function tempDir(): string {
  if (scratch === undefined) {
    const folder = (scratch = mkdtempSync(join(tmpdir(), 'amba-')));
    process.once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  }
  return mkdtempSync(`${scratch}/`);
}

/** The checkout, found alike from this source file and from a bundle of it. */
export function workspaceRoot(): string {
  let folder = import.meta.dirname;
  while (!existsSync(join(folder, 'nx.json'))) {
    if (folder === dirname(folder)) throw new Error(`${import.meta.dirname} is not in a checkout`);
    folder = dirname(folder);
  }
  return folder;
}

/** The path of a built program: "amba-twitter", "fetcher", "parser", "monitor" or "simulator". */
export function distPath(name: string): string {
  return join(workspaceRoot(), 'dist', `${name}.js`);
}
