import { readdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { SetAside } from '@amba/ports';
import { makeFolder, statIfPresent, syncFolder, unlessMissing } from './disk.ts';
import { LockFile } from './lock-file.ts';
import { FileNames } from './names.ts';

/** A writer opens its file anew for each append, so it simply begins another. */
export async function prepareSetAside(path: string, at: number): Promise<SetAside> {
  const names = new FileNames(path);
  const folder = `${path}.replaced-${new Date(at).toISOString().replace(/[-:]|\.\d+/g, '')}`;
  await makeFolder(folder);

  async function moveLive(number: number): Promise<void> {
    const live = names.live(number);
    const taken = await statIfPresent(join(folder, basename(live)));
    const name = basename(taken ? names.rotated(number, Date.now()) : live);
    await rename(live, join(folder, name)).catch(unlessMissing);
  }

  return {
    folder,
    async move() {
      await moveLive(1);
      for (let number = 2; await statIfPresent(names.lock(number)); number++) {
        // It may be the first file of an output named like this, such as a.2.txt.
        if ((await LockFile.peek(names.lock(number))).owner === names.name) await moveLive(number);
      }
      // Last, since a live file may have been rotated meanwhile.
      for (const name of await readdir(names.folder)) {
        if (names.rotatedAt(name) === undefined) continue;
        await rename(join(names.folder, name), join(folder, name)).catch(unlessMissing);
      }
    },
    async sync() {
      for (const each of [folder, names.folder]) await syncFolder(each);
    },
  };
}
