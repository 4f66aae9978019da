import { defaultExclude, defineConfig, type Plugin } from 'vitest/config';
import { bundlePage, PAGE_MODULE } from './tools/build-page.js';

/** Tests get the same status page as the build. */
const pageFiles: Plugin = {
  name: 'page-files',
  resolveId: (source) => (source === PAGE_MODULE ? source : null),
  load: async (id) => (id === PAGE_MODULE ? (await bundlePage()).source : null),
};

const SLOW_TESTS = '{apps,libs,tools}/**/*.slow.test.ts';
const COMPOSE_TESTS = 'tools/compose/*.compose.test.ts';

/** `--mode=quick` leaves the slow tests out, and `--mode=slow` the others. */
export default defineConfig(({ mode }) => ({
  plugins: [pageFiles],
  resolve: { tsconfigPaths: true },
  test: {
    include: [mode === 'slow' ? SLOW_TESTS : '{apps,libs,tools}/**/*.test.ts'],
    exclude: [...defaultExclude, COMPOSE_TESTS, ...(mode === 'quick' ? [SLOW_TESTS] : [])],
    globalSetup: 'libs/testing/src/global-setup.ts',
    // Most tests wait for other processes, so even two cores have room for more than vitest's one.
    maxWorkers: 3,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    ...(mode === 'compose' && {
      include: [COMPOSE_TESTS],
      exclude: defaultExclude,
      maxWorkers: 1,
      testTimeout: 900_000,
      hookTimeout: 900_000,
    }),
  },
}));
