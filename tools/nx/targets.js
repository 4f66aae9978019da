// Gives every folder with a project.json its targets. The named inputs are in nx.json.
import { dirname } from 'node:path';

/** A project's own files, those of every project that it imports, and the shared configuration. */
const CODE = ['{projectRoot}/**/*', '^importable', 'toolchain'];

const CHECKS = {
  lint: { executor: './tools/nx:lint', cache: true, inputs: CODE },
  typecheck: { executor: './tools/nx:typecheck', cache: true, inputs: CODE },
};

function testTargets(...inputs) {
  const test = (name) => ({
    executor: './tools/nx:test',
    dependsOn: ['amba-twitter:build'],
    cache: true,
    inputs: [...CODE, 'testRun', ...inputs],
    outputs: [`{workspaceRoot}/.nx/counts/${name}/{projectName}.json`],
  });
  return { test: test('test'), 'test-slow': test('test-slow') };
}

/** The apps share chunks of code, so one bundle builds them all. */
const APP_BUILD = { executor: 'nx:noop', dependsOn: ['amba-twitter:build'] };

function targetsOf(root) {
  if (root === '.') return CHECKS;
  if (root.startsWith('libs/')) return { ...CHECKS, ...testTargets() };
  // libs/testing depends on the simulator, so wider inputs here would affect nearly every project.
  if (root === 'apps/simulator') return { ...CHECKS, ...testTargets(), build: APP_BUILD };
  if (root.startsWith('apps/'))
    return { ...CHECKS, ...testTargets('programs', 'documents'), build: APP_BUILD };
  // The tools' tests install a copy of the whole repository.
  return { ...CHECKS, ...testTargets('{workspaceRoot}/**/*') };
}

export const createNodes = [
  '**/project.json',
  (files) =>
    files.map((file) => {
      const root = dirname(file);
      return [file, { projects: { [root]: { targets: targetsOf(root) } } }];
    }),
];
