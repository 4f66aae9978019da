import { writeFileSync } from 'node:fs';
import { ESLint } from 'eslint';
import { describe, expect, it, onTestFinished } from 'vitest';
import { tempDir, workspaceRoot } from '@amba/testing';
import { findCircles } from './circles.js';

const BOUNDARY = '@nx/enforce-module-boundaries';
const IMPORTS = 'no-restricted-imports';

describe('the linter', () => {
  const eslint = new ESLint({
    cwd: workspaceRoot(),
    // These rules need no types, so TypeScript need not start.
    ruleFilter: ({ ruleId }) => ruleId === BOUNDARY || ruleId.startsWith('no-restricted-'),
    overrideConfig: { languageOptions: { parserOptions: { projectService: false } } },
  });

  it.each([
    ['libs/core/rules/src/a.ts', "import '@amba/common'", undefined],
    ['libs/core/rules/src/a.ts', "import '@amba/redis'", BOUNDARY],
    ['libs/core/rules/src/a.ts', "import type { Config } from '@amba/config'", BOUNDARY],
    ['libs/core/rules/src/a.ts', "import '../../../redis/src/index.ts'", BOUNDARY],
    ['libs/core/rules/src/a.ts', "import 'node:crypto'", undefined],
    ['libs/core/rules/src/a.ts', "import 'node:fs/promises'", IMPORTS],
    ['libs/core/rules/src/a.ts', "import 'net'", IMPORTS],
    ['libs/core/rules/src/a.ts', "import 'node:process'", IMPORTS],
    ['libs/core/rules/src/a.ts', "await import('node:fs')", 'no-restricted-syntax'],
    ['libs/core/rules/src/a.ts', 'process.env.HOME', 'no-restricted-globals'],
    ['libs/core/rules/src/a.ts', 'globalThis.process.exit()', 'no-restricted-globals'],
    ['libs/core/rules/src/a.ts', "import './b.fixture.ts'", IMPORTS],
    ['libs/sources/x/src/a.ts', "import '@amba/rules'", undefined],
    ['libs/sources/x/src/a.ts', "import '@amba/redis'", BOUNDARY],
    ['libs/sources/x/src/a.ts', "import '@amba/config'", BOUNDARY],
    ['libs/runtime/worker/src/a.ts', "import '@amba/redis'", undefined],
    ['libs/runtime/worker/src/a.ts', "import '@amba/testing'", BOUNDARY],
    ['apps/parser/src/a.ts', "import '@amba/config'", undefined],
    ['apps/parser/src/a.ts', "import './main.ts'", undefined],
    ['apps/parser/src/a.ts', "import '@amba/testing'", BOUNDARY],
    ['apps/parser/src/a.ts', "import '../../fetcher/src/main.ts'", BOUNDARY],
    ['apps/parser/src/a.ts', "import '../../../tools/pipeline.ts'", BOUNDARY],
    ['apps/parser/src/a.ts', "import './b.fixture.ts'", IMPORTS],
    ['apps/parser/src/a.test.ts', "import '../../fetcher/src/main.ts'", BOUNDARY],
    ['apps/parser/src/a.test.ts', "import '../../../libs/redis/src/b.fixture.ts'", undefined],
    ['libs/core/rules/src/a.test.ts', "import '@amba/config'", undefined],
    ['libs/core/rules/src/a.fixture.ts', "import '@amba/testing'", undefined],
    ['libs/core/rules/src/a.test.ts', "import { distPath } from '@amba/testing'", IMPORTS],
    ['tools/e2e/a.ts', "import '../../apps/fetcher/src/main.ts'", undefined],
  ])('in %s, answers `%s` with %s', async (filePath, code, rule) => {
    const [{ messages }] = await eslint.lintText(code, { filePath });
    expect(messages.map(({ ruleId }) => ruleId)).toEqual(rule ? [rule] : []);
  });
});

describe('the circle check', () => {
  /** Checks a.ts and b.ts, in a folder where `@amba/a` means a.ts. */
  async function circlesOf(a, b) {
    process.chdir(tempDir());
    onTestFinished(() => process.chdir(workspaceRoot()));
    const compilerOptions = { paths: { '@amba/a': ['./a.ts'] } };
    writeFileSync('tsconfig.json', JSON.stringify({ compilerOptions }));
    writeFileSync('a.ts', a);
    writeFileSync('b.ts', b);
    return (await findCircles(['a.ts', 'b.ts'])).map(({ file }) => file);
  }

  it.each([
    ['values', "import './b.ts';", "import './a.ts';"],
    ['types', "import type { B } from './b.ts';", "import type { A } from './a.ts';"],
    ["a library's name", "export * from './b.ts';", "import type { A } from '@amba/a';"],
  ])('refuses a circle through %s', async (_, a, b) => {
    expect(await circlesOf(a, b)).toEqual(['a.ts', 'b.ts']);
  });

  it('accepts imports that point one way', async () => {
    expect(await circlesOf('export const a = 1;', "import '@amba/a';")).toEqual([]);
  });
});
