import { cp, readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { tempDir, workspaceRoot } from '@amba/testing';
import { build, type Plugin } from 'esbuild';

/** A piece of the parser's relay.ts, and what it is replaced with. */
const MUTATIONS = {
  // It acknowledges before it delivers.
  loses: ['next ??= mapAhead();', 'await this.retry(() => queue.settle(batch.settlement())); $&'],
  // It ignores the intent that the parser before it left.
  repeats: ['kept?.destination === queue.destination', 'false'],
} as const;

/** Builds a copy of the product with a faulty parser, and gives its command. */
export async function buildMutant(fault: keyof typeof MUTATIONS): Promise<string> {
  const [sound, faulty] = MUTATIONS[fault];
  const [root, folder] = [workspaceRoot(), tempDir()];
  for (const name of ['dist', 'package.json']) {
    await cp(join(root, name), join(folder, name), { recursive: true });
  }
  await symlink(join(root, 'node_modules'), join(folder, 'node_modules'));

  let mutated = false;
  const mutate: Plugin = {
    name: 'mutate',
    setup(bundler) {
      bundler.onLoad({ filter: /apps\/parser\/src\/relay\.ts$/ }, async ({ path }) => {
        const source = await readFile(path, 'utf8');
        mutated = source.includes(sound);
        return {
          contents: source.replace(sound, faulty),
          loader: 'ts',
        };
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
  if (!mutated) throw new Error(`The parser's relay.ts no longer has: ${sound}`);
  return join(folder, 'dist/amba-twitter.js');
}
