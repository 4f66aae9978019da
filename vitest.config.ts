import { defineConfig, type Plugin } from 'vitest/config';
// eslint-disable-next-line @nx/enforce-module-boundaries -- this file is tooling too
import { bundlePage, PAGE_MODULE } from './tools/build-page.js';

/** Tests get the same status page as the build. */
const pageFiles: Plugin = {
  name: 'page-files',
  resolveId: (source) => (source === PAGE_MODULE ? source : null),
  load: async (id) => (id === PAGE_MODULE ? (await bundlePage()).source : null),
};

export default defineConfig({
  plugins: [pageFiles],
  resolve: { tsconfigPaths: true },
  test: {
    include: ['{apps,libs,tools}/**/*.test.ts'],
    globalSetup: 'libs/testing/src/global-setup.ts',
    // Most tests wait for other processes, so even two cores have room for more than vitest's one.
    maxWorkers: 3,
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
