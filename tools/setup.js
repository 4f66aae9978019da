// Takes a fresh clone to a running command. Usage: node tools/setup.js TASK [ARGUMENT...]
// It runs before anything is installed, so it is plain JavaScript with no dependencies.
/* global console, process */
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** Runs one step, and ends the set-up with it if it fails. Standard output is left to the task. */
function run(program, ...args) {
  const { status, error } = spawnSync(program, args, { stdio: ['inherit', 2, 2] });
  if (error) console.error(`Could not run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const node = (...args) => run(process.execPath, ...args);
const build = (...names) => node('tools/build.js', ...names);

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

function ensurePrograms(...extra) {
  build('setup-programs');
  node('dist/setup-programs.js', ...extra);
}

/** Runs a program in this very process, so that its signals and exit code need no passing on. */
function become(program, ...args) {
  process.argv = [process.execPath, resolve(program), ...args];
  return import(pathToFileURL(program));
}

function runTool(name, args) {
  ensurePrograms();
  build(name);
  return become(`dist/${name}.js`, ...args);
}

const TASKS = {
  // The command installs Redis, Java and Maven itself, as only it knows which of them it needs.
  start: (args) => become('dist/amba-twitter.js', 'start', ...args),
  test(args) {
    ensurePrograms('chromium');
    return become('node_modules/vitest/vitest.mjs', 'run', ...args);
  },
  chaos: (args) => runTool('chaos', args),
  bench: (args) => runTool('bench', args),
  prepare: () => node('node_modules/typescript/bin/tsc', '-p', 'tools/build-types.json'),
};

const [task, ...args] = process.argv.slice(2);
checkNode();
if (!dependenciesAreCurrent()) installDependencies();
build();
await TASKS[task](args);
