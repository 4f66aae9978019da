/* global process */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { parse } from 'dotenv';
import { executorOf } from './executor.js';

/** The compose tests need Docker, so they belong to neither target. */
const testFilesOf = ({ target, files }) =>
  files
    .filter((file) => file.endsWith('.test.ts') && !file.endsWith('.compose.test.ts'))
    .filter((file) => file.endsWith('.slow.test.ts') === (target === 'test-slow'));

/**
 * Nx loads .env, which may hold a real token. Its own variables would lead an Nx that a test starts
 * back to this workspace, and would colour the output that tests compare.
 */
function testEnvironment() {
  const loaded = existsSync('.env') ? parse(readFileSync('.env')) : {};
  const isOurs = ([name]) => !(name in loaded) && !/^(NX_|FORCE_COLOR$)/.test(name);
  return Object.fromEntries(Object.entries(process.env).filter(isOurs));
}

async function runVitest(files) {
  let report = { files: [], unhandledErrors: 0 };
  if (files.length === 0) return { ...report, exitCode: 0 };
  const reporters = ['--reporter=default', '--reporter=./tools/nx/test-reporter.js'];
  const vitest = fork('node_modules/vitest/vitest.mjs', ['run', ...reporters, ...files], {
    env: testEnvironment(),
  });
  vitest.once('message', (message) => (report = message));
  const [exitCode] = await once(vitest, 'close');
  return { ...report, exitCode };
}

/** The target's output, which Nx also restores from its cache. tools/setup.js adds them up. */
function writeCounts({ project, target }, results) {
  const sum = (name) => results.reduce((total, result) => total + result[name], 0);
  const counts = { passed: sum('passed'), skipped: sum('skipped') };
  mkdirSync(`.nx/counts/${target}`, { recursive: true });
  writeFileSync(`.nx/counts/${target}/${project}.json`, JSON.stringify(counts));
}

export const { one, batch } = executorOf(async (tasks) => {
  const wanted = tasks.flatMap(testFilesOf);
  const { files, unhandledErrors, exitCode } = await runVitest(wanted);
  for (const task of tasks) {
    const own = testFilesOf(task);
    writeCounts(
      task,
      files.filter(({ file }) => own.includes(file)),
    );
  }
  const passed = files.filter(({ ok }) => ok).map(({ file }) => file);
  const problems = wanted
    .filter((file) => !passed.includes(file))
    .map((file) => ({ file, message: `${file} did not pass` }));
  if (unhandledErrors > 0 || (exitCode !== 0 && problems.length === 0)) {
    problems.push({ message: 'The test run failed outside any test' });
  }
  return problems;
});
