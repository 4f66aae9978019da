import { builtinModules } from 'node:module';
import js from '@eslint/js';
import { createProjectGraphAsync } from '@nx/devkit';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const TESTS = ['**/*.test.ts', '**/*.fixture.ts'];

/** The tag of each layer, and the tags that it may import. Nx itself refuses imports of an app. */
const LAYERS = {
  core: ['core'],
  adapter: ['core'],
  runtime: ['runtime', 'adapter', 'core'],
  app: ['runtime', 'adapter', 'core'],
};

/** The modules of Node that only compute or wait. The core may import no others. */
const PURE_MODULES = [
  'assert',
  'buffer',
  'crypto',
  'events',
  'path',
  'stream',
  'string_decoder',
  'timers',
  'url',
  'util',
  'zlib',
];
const IO_MESSAGE = 'The core does no I/O. Take a port or a value as an argument.';
const IO_IMPORTS = [
  { regex: `^node:(?!(${PURE_MODULES.join('|')})(/|$))`, message: IO_MESSAGE },
  { regex: `^(${builtinModules.join('|')})$`, message: "Name Node's modules with node: in front." },
];
const TEST_IMPORTS = {
  regex: '\\.(test|fixture)(\\.[jt]s)?$',
  message: 'Only tests may import this.',
};

const restrictImports = (options) => ({ 'no-restricted-imports': ['error', options] });

// This also stores the graph, without which the boundary rule would check nothing.
const projects = Object.keys((await createProjectGraphAsync()).nodes);

const boundaries = (options) => ({
  '@nx/enforce-module-boundaries': [
    'error',
    {
      // Nx counts the imports of tests, which may point upwards. tools/nx/circles.js finds circles.
      ignoredCircularDependencies: projects.map((name) => [name, `!${name}`]),
      checkDynamicDependenciesExceptions: ['@amba/*'],
      ...options,
    },
  ],
});

export default defineConfig(
  { ignores: ['dist', '.nx', '.amba-twitter'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    plugins: { '@nx': nx },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
  {
    files: ['**/*.ts'],
    ignores: TESTS,
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    // What ships. The projects tagged testing and tools may import anything.
    files: ['{apps,libs}/**/*.{ts,js,mjs}'],
    ignores: [...TESTS, 'libs/testing/**'],
    rules: {
      ...restrictImports({ patterns: [TEST_IMPORTS] }),
      ...boundaries({
        depConstraints: Object.entries(LAYERS).map(([sourceTag, onlyDependOnLibsWithTags]) => {
          return { sourceTag, onlyDependOnLibsWithTags };
        }),
      }),
    },
  },
  {
    files: ['libs/core/**/*.ts'],
    ignores: TESTS,
    rules: {
      ...restrictImports({ patterns: [TEST_IMPORTS, ...IO_IMPORTS] }),
      'no-restricted-globals': [
        'error',
        {
          globals: ['process', 'fetch', 'console'].map((name) => ({ name, message: IO_MESSAGE })),
          checkGlobalObject: true,
        },
      ],
      // no-restricted-imports does not see import().
      'no-restricted-syntax': ['error', { selector: 'ImportExpression', message: IO_MESSAGE }],
    },
  },
  {
    // A test may import any library, and another project's fixture by its path.
    files: TESTS.map((pattern) => `{apps,libs}/${pattern}`),
    rules: boundaries({ allow: ['^\\..*\\.fixture\\.ts$'] }),
  },
  {
    // Of the built programs, only the simulator is an input of these projects' cached tests.
    files: TESTS.map((pattern) => `{libs,apps/simulator}/${pattern}`),
    rules: restrictImports({
      paths: [
        {
          name: '@amba/testing',
          importNames: ['distPath'],
          message: 'A test that runs a worker or the command belongs to its app or to tools.',
        },
      ],
    }),
  },
);
