import { cp, readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { tempDir, workspaceRoot } from '@amba/testing';
import { build, type Plugin } from 'esbuild';

/** Pieces of the parser's relay.ts, and what each is replaced with. */
const MUTATIONS = {
  // It acknowledges before it delivers, and not after.
  loses: {
    'await this.retry(() => queue.settle(settlement));': '',
    'next ??= mapAhead();': 'await this.retry(() => queue.settle(batch.settlement())); $&',
  },
  // It ignores the intent that the parser before it left.
  repeats: { 'kept?.destination === queue.destination': 'false' },
};

/** Builds a copy of the product with a faulty parser, and gives its command. */
export async function buildMutant(fault: keyof typeof MUTATIONS): Promise<string> {
  const [root, folder] = [workspaceRoot(), tempDir()];
  for (const name of ['dist', 'package.json']) {
    await cp(join(root, name), join(folder, name), { recursive: true });
  }
  await symlink(join(root, 'node_modules'), join(folder, 'node_modules'));

  const mutate: Plugin = {
    name: 'mutate',
    setup(bundler) {
      bundler.onLoad({ filter: /apps\/parser\/src\/relay\.ts$/ }, async ({ path }) => {
        let contents = await readFile(path, 'utf8');
        for (const [sound, faulty] of Object.entries(MUTATIONS[fault])) {
          if (!contents.includes(sound)) throw new Error(`${path} no longer has: ${sound}`);
          contents = contents.replace(sound, faulty);
        }
        return { contents, loader: 'ts' };
      });
    },
  };
  await build({
    absWorkingDir: root,
    entryPoints: ['apps/parser/src/main.ts'],
    outfile: join(folder, 'dist/parser.js'),
    bundle: true,
    format: 'esm',
    platform: 'node',
    external: ['@photostructure/sqlite', 'fs-native-extensions'],
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
    plugins: [mutate],
  });
  return join(folder, 'dist/amba-twitter.js');
}
