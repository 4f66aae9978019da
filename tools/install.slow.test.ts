import { join } from 'node:path';
import { beforeAll, describe } from 'vitest';
import { tempDir } from '@amba/testing';
import { shell } from './install-support.ts';
import { cloneInto, itWorks, SLOW } from './install.fixture.ts';

describe('a global install from a git URL', () => {
  const [clone, prefix] = [tempDir(), tempDir()];
  beforeAll(async () => {
    await cloneInto(clone);
    await shell(`npm install -g --install-links --prefix ${prefix} git+file://${clone}`, tempDir());
  }, SLOW);
  itWorks(join(prefix, 'bin'), join(prefix, 'lib/node_modules/amba-twitter'));
});
