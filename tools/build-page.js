import { basename, join } from 'node:path';
import { build } from 'esbuild';

/** The monitor imports the status page's files under this name. */
export const PAGE_MODULE = 'virtual:page-files';

const ENTRIES = ['index.html', 'icon.svg', 'main.ts', 'style.css'];

/** Shared libraries also import from Node, for functions that the page does not use. */
const withoutNode = {
  name: 'without-node',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^node:/ }, () => ({ external: true, sideEffects: false })),
};

/** Bundles the page for browsers, and gives the source of a module that holds its files. */
export async function bundlePage() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: join(import.meta.dirname, '..'),
    entryPoints: ENTRIES.map((name) => `apps/monitor/src/page/${name}`),
    outdir: 'page',
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    loader: { '.html': 'copy', '.svg': 'copy' },
    plugins: [withoutNode],
    metafile: true,
    write: false,
  });
  const files = Object.fromEntries(outputFiles.map(({ path, text }) => [basename(path), text]));
  return { source: `export default ${JSON.stringify(files)};`, metafile };
}
