// The service "project-files". It keeps copies of the few files of the repository that the fetcher
// and the parsers use, which they see as their /project. A failure ends it, so that no worker starts
// without its settings, and Docker then starts it again.
import fs from 'node:fs';
import { join } from 'node:path';
import { sleep } from '@amba/common';
import { filesFor, SETTINGS_FILES, type Role } from './project-files.ts';

const PROJECT = '/project';
const ROLES: Role[] = ['fetcher', 'parser'];
/** Short, because "restart --all" may follow an edit at once. */
const POLL_MS = 100;

/** Makes a folder hold these files of the project, and no others. */
function mirror(files: string[], folder: string): void {
  const draft = join(folder, '.draft');
  for (const file of files) {
    const [source, copy] = [join(PROJECT, file), join(folder, file)];
    fs.rmSync(draft, { force: true });
    if (fs.statSync(source).isFile()) fs.copyFileSync(source, draft);
    else fs.symlinkSync(fs.readlinkSync(source), draft);
    fs.mkdirSync(join(copy, '..'), { recursive: true });
    // In one step, since a worker may be reading it.
    fs.renameSync(draft, copy);
  }
  const wanted = new Set(files.map((file) => join(folder, file)));
  for (const entry of fs.readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (!entry.isDirectory() && !wanted.has(path)) fs.rmSync(path, { force: true });
  }
}

/** Returns the paths to watch. A folder changes when a file that was missing appears in it. */
async function share(): Promise<string[]> {
  const watched = new Set([PROJECT]);
  for (const role of ROLES) {
    const files = await filesFor(role, PROJECT, process.env);
    mirror(files, `/shared/${role}`);
    for (const file of files) watched.add(join(PROJECT, file)).add(join(PROJECT, file, '..'));
  }
  return [...watched];
}

// Through these links the settings come from /project, while relative paths lead to /data.
for (const name of SETTINGS_FILES) {
  const link = join('/data', name);
  if (!fs.lstatSync(link, { throwIfNoEntry: false })) fs.symlinkSync(join(PROJECT, name), link);
}

// Polled, because Docker Desktop does not always pass on the host's file events.
for (let watched = [PROJECT], seen = ''; ; await sleep(POLL_MS)) {
  const stamps = watched
    .map((path) => fs.statSync(path, { throwIfNoEntry: false })?.ctimeMs)
    .join();
  if (stamps === seen) continue;
  seen = stamps;
  watched = await share();
  fs.writeFileSync('/dev/shm/ready', '');
}
