// Runs this workspace's Nx set-up on a miniature, and watches what it takes from the cache.
import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { tempDir, workspaceRoot } from '@amba/testing';
import { shell } from '../install-support.ts';

const root = tempDir();
const SHARED = [
  'nx.json',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'tsconfig.source.json',
  'eslint.config.js',
  '.gitignore',
  'tools/nx',
];
const PROJECTS = {
  'libs/low': 'core',
  'libs/high': 'core',
  'libs/apart': 'core',
  'apps/app': 'app',
};
const testOf = (value) =>
  `import { expect, it } from 'vitest';\n\nit('holds', () => expect(${value}).toBe(true));\n`;

function write(file, contents) {
  mkdirSync(dirname(join(root, file)), { recursive: true });
  writeFileSync(
    join(root, file),
    typeof contents === 'string' ? contents : JSON.stringify(contents),
  );
}

/** Which tasks of a target ran anew, and which failed. */
async function run(target) {
  await shell(`node_modules/.bin/nx run-many -t ${target} -p low high apart app || :`, root);
  const { tasks } = JSON.parse(readFileSync(join(root, '.nx/cache/run.json'), 'utf8'));
  const names = (wanted) =>
    tasks
      .filter((task) => task.target === target && wanted(task))
      .map(({ projectName }) => projectName)
      .sort();
  return {
    ran: names(({ cacheStatus }) => cacheStatus === 'cache-miss'),
    failed: names(({ status }) => status !== 0),
  };
}

beforeAll(async () => {
  const filter = (path) => !path.endsWith('.test.ts');
  for (const path of SHARED)
    cpSync(join(workspaceRoot(), path), join(root, path), { recursive: true, filter });
  symlinkSync(join(workspaceRoot(), 'node_modules'), join(root, 'node_modules'));
  const paths = { '@amba/low': ['./libs/low/src/index.ts'] };
  const { compilerOptions } = JSON.parse(
    readFileSync(join(workspaceRoot(), 'tsconfig.base.json'), 'utf8'),
  );
  write('tsconfig.base.json', { compilerOptions: { ...compilerOptions, paths } });
  write('project.json', { name: 'amba-twitter', targets: { build: { command: 'true' } } });
  write('vitest.config.ts', 'export default {};\n');
  for (const [folder, tag] of Object.entries(PROJECTS)) {
    write(`${folder}/project.json`, { name: folder.split('/')[1], tags: [tag] });
    write(`${folder}/src/index.ts`, 'export const one = 1;\n');
    write(`${folder}/src/index.test.ts`, testOf(true));
  }
  write('libs/high/src/index.ts', "export { one } from '@amba/low';\n");
  await shell('node_modules/.bin/prettier --write apps libs', root);
});

const ALL = ['apart', 'app', 'high', 'low'];
const touch = (file) =>
  appendFileSync(join(root, file), file.endsWith('.json') ? '\n' : '// Changed.\n');

it.for([
  ['lint', ['high', 'low']],
  ['typecheck', ['high', 'low']],
  // An app's tests may run any built program.
  ['test', ['app', 'high', 'low']],
])(
  'runs %s again for just what a change can reach',
  { timeout: 300_000 },
  async ([target, reached]) => {
    expect(await run(target)).toEqual({ ran: ALL, failed: [] });
    expect((await run(target)).ran).toEqual([]);
    touch('libs/low/src/index.ts');
    expect((await run(target)).ran).toEqual(reached);
    touch('libs/low/src/index.test.ts');
    expect((await run(target)).ran).toEqual(['low']);
    for (const shared of ['tsconfig.base.json', 'package-lock.json']) {
      touch(shared);
      expect((await run(target)).ran).toEqual(ALL);
    }
  },
);

it.for([
  ['lint', 'an unused value', 'bad.ts', 'const unused = 1;\nexport {};\n'],
  ['lint', 'bad formatting', 'bad.ts', 'export const two=2\n'],
  ['lint', 'a circle', 'bad.ts', "import './bad.ts';\n"],
  ['typecheck', 'a wrong type', 'bad.ts', 'export const two: string = 2;\n'],
  ['test', 'a false claim', 'bad.test.ts', testOf(false)],
])(
  'fails %s for %s in that project alone, each time',
  { timeout: 300_000 },
  async ([target, , name, code], { onTestFinished }) => {
    write(`libs/apart/src/${name}`, code);
    onTestFinished(() => rmSync(join(root, 'libs/apart/src', name)));
    touch('package-lock.json');
    expect(await run(target)).toEqual({ ran: ALL, failed: ['apart'] });
    expect(await run(target)).toEqual({ ran: ['apart'], failed: ['apart'] });
  },
);
