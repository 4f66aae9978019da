/* global process */
import { execFile } from 'node:child_process';
import { relative } from 'node:path';
import { promisify } from 'node:util';
import { ESLint } from 'eslint';
import { findCircles } from './circles.js';
import { executorOf } from './executor.js';

async function eslintProblems(files) {
  const results = await new ESLint({ warnIgnored: false }).lintFiles(files);
  return results.flatMap(({ filePath, messages }) => {
    const file = relative('.', filePath);
    return messages.map(({ line, column, message, ruleId }) => {
      return { file, message: `${file}:${line}:${column} ${message} (${ruleId ?? 'ESLint'})` };
    });
  });
}

/** In a process of its own, so that it works while ESLint does. */
async function prettierProblems(files) {
  const prettier = [
    'node_modules/prettier/bin/prettier.cjs',
    '--list-different',
    '--ignore-unknown',
  ];
  try {
    await promisify(execFile)(process.execPath, [...prettier, ...files]);
    return [];
  } catch (error) {
    // Code 1 comes with a list of files. Any other means that Prettier could not do its work.
    if (error.code !== 1 || !error.stdout) return [{ message: error.stderr || error.message }];
    const unformatted = error.stdout.trim().split('\n');
    return unformatted.map((file) => ({ file, message: `${file} needs npm run format` }));
  }
}

export const { one, batch } = executorOf(async (tasks) => {
  const files = tasks.flatMap((task) => task.files);
  const code = files.filter((file) => /\.[cm]?[jt]s$/.test(file));
  const codeChecks = code.length > 0 ? [eslintProblems, findCircles] : [];
  const checks = [prettierProblems(files), ...codeChecks.map((check) => check(code))];
  return (await Promise.all(checks)).flat();
});
