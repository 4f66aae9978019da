// Bundles the programs into dist/. Usage: node tools/build.js [NAME...]
/* global Buffer, console, process */
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { toJSONSchema } from 'zod';
import { licenceNotices } from './build-licences.js';
import { bundlePage, PAGE_MODULE } from './build-page.js';

const root = join(import.meta.dirname, '..');
const dist = join(root, 'dist');

const PRODUCT = {
  'amba-twitter': 'apps/cli/src/main.ts',
  fetcher: 'apps/fetcher/src/main.ts',
  parser: 'apps/parser/src/main.ts',
  monitor: 'apps/monitor/src/main.ts',
  simulator: 'apps/simulator/src/main.ts',
  'module-host': 'libs/runtime/outputs/src/module-host.ts',
  'collection-thread': 'libs/outputs/collection/src/thread-main.ts',
};
/** The tools are built only when named, so they never reach the package. */
const PROGRAMS = {
  ...PRODUCT,
  'share-files': 'docker/share-files.ts',
  chaos: 'tools/chaos/main.ts',
  bench: 'tools/bench/main.ts',
  'setup-programs': 'tools/setup-programs.ts',
};

const COMMON = {
  absWorkingDir: root,
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  write: false,
};

/** Bundled CommonJS packages still call require() for Node's own modules. */
const BANNER = `#!/usr/bin/env node
import { createRequire as createBundleRequire } from 'node:module';
const require = createBundleRequire(import.meta.url);`;

function sourceOf(name) {
  if (Object.hasOwn(PROGRAMS, name)) return PROGRAMS[name];
  console.error(`There is no program "${name}". Choose from: ${Object.keys(PROGRAMS).join(', ')}.`);
  process.exit(1);
}

/** Replaces a file in one step, because a running collector may load it at any moment. */
function publish(name, contents, mode = 0o644) {
  const path = join(dist, name);
  if (existsSync(path) && readFileSync(path).equals(Buffer.from(contents))) return;
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, contents, { mode });
  renameSync(draft, path);
}

/** `amba-twitter/events`. zod stays outside, so that its schema works with the importer's own zod. */
async function bundleEvents() {
  const entryPoints = ['libs/core/tweets/src/public.ts'];
  const { outputFiles } = await build({ ...COMMON, entryPoints, external: ['zod'] });
  return outputFiles[0].contents;
}

const SERVER_SCRIPTS = ['repair-redis.sh', 'prepare-kafka.sh'];

const requested = process.argv.slice(2);
const names = requested.length > 0 ? requested : Object.keys(PRODUCT);

/** The page's packages need their licences too. */
const pageOutputs = {};
const pageFiles = {
  name: 'page-files',
  setup(bundler) {
    const filter = new RegExp(`^${PAGE_MODULE}$`);
    bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: 'page' }));
    bundler.onLoad({ filter, namespace: 'page' }, async () => {
      const page = await bundlePage();
      Object.assign(pageOutputs, page.metafile.outputs);
      return { contents: page.source };
    });
  },
};

const { outputFiles, metafile } = await build({
  ...COMMON,
  entryPoints: Object.fromEntries(names.map((name) => [name, sourceOf(name)])),
  outdir: dist,
  // Chunks lie beside the programs, so that any of them finds a program by a relative URL.
  chunkNames: 'chunk-[hash]',
  splitting: true,
  // Less to compile at each start. Names and short lines stay, for the sake of stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // The last three, and the HTML, are named by parts of @vercel/nft's dependencies that never run.
  external: ['@photostructure/sqlite', 'fs-native-extensions', 'nock', 'mock-aws-s3', 'aws-sdk'],
  loader: { '.html': 'empty' },
  plugins: [pageFiles],
  banner: { js: BANNER },
  metafile: true,
}).catch(() => process.exit(1)); // esbuild has printed the errors.

mkdirSync(dist, { recursive: true });
const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
for (const name of SERVER_SCRIPTS) {
  publish(name, readFileSync(join(root, 'libs/runtime/servers/src', name)));
}
// Chunks first: a program must never name a chunk that is not there yet.
for (const [file, contents] of files) if (file.startsWith('chunk-')) publish(file, contents);
for (const name of names) publish(`${name}.js`, files.get(`${name}.js`), 0o755);
if (requested.length === 0) {
  const outputs = { ...metafile.outputs, ...pageOutputs };
  publish('THIRD-PARTY-LICENSES.txt', licenceNotices({ outputs }, root));
  publish('events.js', await bundleEvents());
  const { ambaEventSchema } = await import(pathToFileURL(join(dist, 'events.js')));
  publish('event.schema.json', `${JSON.stringify(toJSONSchema(ambaEventSchema), null, 2)}\n`);
}
