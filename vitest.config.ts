import { defineConfig, type Plugin } from 'vitest/config';

/** The status page's files are imported as text, as in tools/build.js. */
const textImports: Plugin = {
  name: 'text-imports',
  enforce: 'pre',
  resolveId(source, importer) {
    return /\.(html|css|client\.js)$/.test(source) ? this.resolve(`${source}?raw`, importer) : null;
  },
};

export default defineConfig({
  plugins: [textImports],
  resolve: { tsconfigPaths: true },
  test: {
    include: ['{apps,libs,tools}/**/*.test.ts'],
    globalSetup: 'libs/testing/src/global-setup.ts',
    // Otherwise vitest empties style sheets.
    css: true,
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
