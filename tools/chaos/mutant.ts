import { cp, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tempDir, workspaceRoot } from '@amba/testing';
import { build, type Plugin } from 'esbuild';

const BEFORE_WRITE = 'next ??= mapAhead();';
const ACKNOWLEDGEMENT = 'await this.retry(() => queue.settle(batch.settlement()));';

/** Builds a copy of the product whose parser acknowledges before it delivers, and gives its command. */
export async function buildMutant(): Promise<string> {
  const [root, folder] = [workspaceRoot(), tempDir()];
  await cp(join(root, 'dist'), folder, { recursive: true });
  await symlink(join(root, 'node_modules'), join(folder, 'node_modules'));
  await writeFile(join(folder, 'package.json'), '{"type": "module"}');

  let mutated = false;
  const acknowledgeFirst: Plugin = {
    name: 'acknowledge-first',
    setup(bundler) {
      bundler.onLoad({ filter: /apps\/parser\/src\/relay\.ts$/ }, async ({ path }) => {
        const source = await readFile(path, 'utf8');
        mutated = source.includes(BEFORE_WRITE);
        return {
          contents: source.replace(BEFORE_WRITE, ACKNOWLEDGEMENT + BEFORE_WRITE),
          loader: 'ts',
        };
      });
    },
  };
  await build({
    absWorkingDir: root,
    entryPoints: ['apps/parser/src/main.ts'],
    outfile: join(folder, 'parser.js'),
    bundle: true,
    format: 'esm',
    platform: 'node',
    external: ['fs-native-extensions'],
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
    plugins: [acknowledgeFirst],
  });
  if (!mutated) throw new Error(`The parser's relay.ts no longer has the line: ${BEFORE_WRITE}`);
  return join(folder, 'amba-twitter.js');
}
