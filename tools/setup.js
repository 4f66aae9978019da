// Takes a fresh clone to a running command. Usage: node tools/setup.js TASK [ARGUMENT...]
// It runs before anything is installed, so it is plain JavaScript with no dependencies.
/* global console, process */
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** Runs one step, and ends the set-up with it if it fails. Standard output is left to the task. */
function run(program, ...args) {
  const { status, error } = spawnSync(program, args, { stdio: ['inherit', 2, 2] });
  if (error) console.error(`Could not run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const node = (...args) => run(process.execPath, ...args);

/** Runs Nx, and ends the set-up if it fails. With `stdio: 'pipe'`, it is heard only then. */
function nx(args, stdio = 'inherit') {
  // .env is for the collector. Nx would hand it to every task.
  const env = { ...process.env, NX_LOAD_DOT_ENV_FILES: 'false' };
  const program = ['node_modules/.bin/nx', ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, program, { stdio, env });
  if (status === 0) return;
  if (stdout) console.error(`${stdout}${stderr}`);
  process.exit(status ?? 1);
}

const build = (project) => nx(['run', `${project}:build`], 'pipe');
const runEverywhere = (target, args) => nx(['run-many', '-t', target, ...args]);

function checkNode() {
  const least = readJson('package.json').engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(least, 'en', { numeric: true }) >= 0) return;
  console.error(`amba-twitter needs Node.js ${least} or later, and this is ${process.version}.`);
  process.exit(1);
}

/** npm writes its record of node_modules last, so an interrupted install counts as none. */
function dependenciesAreCurrent() {
  const record = 'node_modules/.package-lock.json';
  const installed = existsSync(record) ? readJson(record).packages : {};
  return Object.entries(readJson('package-lock.json').packages).every(
    ([path, { version, optional }]) => !path || optional || installed[path]?.version === version,
  );
}

function installDependencies() {
  console.error('Installing npm packages.');
  // An outer `npm install --global` or `npm pack --dry-run` passes its options down to us.
  const here = ['--global=false', '--dry-run=false', `--prefix=${process.cwd()}`];
  run('npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', ...here);
}

/** Outside Nx, because it may have to ask before it installs. */
function ensurePrograms(...extra) {
  build('tools');
  node('dist/setup-programs.js', ...extra);
}

/** Runs a program in this very process, so that its signals and exit code need no passing on. */
function become(program, ...args) {
  process.argv = [process.execPath, resolve(program), ...args];
  return import(pathToFileURL(program));
}

function runTool(name, args) {
  ensurePrograms();
  return become(`dist/${name}.js`, ...args);
}

/** Whole projects go through their cached targets. Single files and options go to vitest. */
function runTests(target, args) {
  ensurePrograms('chromium');
  const projectFiles = args.map((folder) => join(folder, 'project.json'));
  if (!projectFiles.every(existsSync)) {
    const mode = target === 'test' ? 'quick' : 'slow';
    return become('node_modules/vitest/vitest.mjs', 'run', `--mode=${mode}`, ...args);
  }
  const folder = `.nx/counts/${target}`;
  rmSync(folder, { recursive: true, force: true });
  runEverywhere(
    target,
    projectFiles.map((file) => `--projects=${readJson(file).name}`),
  );
  // Nx has succeeded, so no test failed. The counts include those of cached projects.
  const counts = readdirSync(folder).map((file) => readJson(join(folder, file)));
  const sum = (name) => counts.reduce((total, count) => total + count[name], 0);
  console.log(`${sum('passed')} passed, 0 failed, ${sum('skipped')} skipped`);
}

const TASKS = {
  // The command installs Redis, Java and Maven itself, as only it knows which of them it needs.
  start(args) {
    build('amba-twitter');
    return become('dist/amba-twitter.js', 'start', ...args);
  },
  build: () => build('amba-twitter'),
  lint: (args) => runEverywhere('lint', args),
  typecheck: (args) => runEverywhere('typecheck', args),
  test: (args) => runTests('test', args),
  'test-slow': (args) => runTests('test-slow', args),
  'test-compose': (args) =>
    become(
      'node_modules/vitest/vitest.mjs',
      'run',
      '--mode=compose',
      '--reporter=verbose',
      ...args,
    ),
  chaos: (args) => runTool('chaos', args),
  bench: (args) => runTool('bench', args),
  // npm runs this while it packs or installs the package, where Nx would have nothing to add.
  prepare() {
    node('tools/build.js');
    node('node_modules/typescript/bin/tsc', '-p', 'tools/build-types.json');
  },
};

const [task, ...args] = process.argv.slice(2);
checkNode();
if (!dependenciesAreCurrent()) installDependencies();
await TASKS[task](args);
