import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { UserError } from '@amba/common';
import { installLine, PACKAGE_MANAGERS, type Program } from './package-managers.ts';
import { run } from './run.ts';

export type { Program };

interface Requirement {
  readonly title: string;
  readonly command: string;
  readonly version?: { readonly flag: string; readonly major: RegExp; readonly least: number };
}

const REQUIREMENTS: Readonly<Record<Program, Requirement>> = {
  redis: {
    title: 'Redis 7.0 or later',
    command: 'redis-server',
    version: { flag: '--version', major: /\bv=(\d+)/, least: 7 },
  },
  java: {
    title: 'Java 17 or later',
    command: 'java',
    version: { flag: '-version', major: /version "(?:1\.)?(\d+)/, least: 17 },
  },
  maven: { title: 'Maven', command: 'mvn' },
  kcat: { title: 'kcat', command: 'kcat' },
  chromium: { title: 'Chromium', command: 'chromium' },
};

let queue: Promise<unknown> = Promise.resolve();

/**
 * Installs the missing programs with the system's package manager, after asking if there is a
 * terminal. Where it cannot, the error gives the line to run.
 */
export function ensurePrograms(programs: readonly Program[], signal?: AbortSignal): Promise<void> {
  // One at a time: servers start side by side, but share a terminal and a package manager.
  const turn = queue.then(() => ensure(programs, signal));
  queue = turn.catch(() => undefined);
  return turn;
}

/** The full path of a command on the PATH. */
function findCommand(command: string): string | undefined {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return folders.map((folder) => join(folder, command)).find((path) => existsSync(path));
}

async function ensure(programs: readonly Program[], signal?: AbortSignal): Promise<void> {
  const missing = await findMissing(programs);
  signal?.throwIfAborted();
  if (missing.length === 0) return;

  const need = `This command needs ${titles(missing)}.`;
  const manager = PACKAGE_MANAGERS.find(({ command }) => findCommand(command));
  if (!manager) throw new UserError(`${need} Install that, put it on the PATH, and try again.`);

  const isRoot = process.getuid?.() === 0;
  const line = installLine(manager, missing, isRoot ? '' : 'sudo');
  const refusal = new UserError(`${need} Run this, and try again:\n  ${line}`);
  const hasTerminal = process.stdin.isTTY && process.stderr.isTTY;
  if (hasTerminal && !(await confirm(`${need} Run "${line}"?`, signal))) throw refusal;
  if (!hasTerminal) console.error(`Installing ${titles(missing)}.`);

  // Without a terminal, sudo must fail instead of waiting for a password.
  const script = hasTerminal || isRoot ? line : installLine(manager, missing, 'sudo -n');
  if (!(await succeeds(script, signal))) throw refusal;
  const stillMissing = await findMissing(missing);
  if (stillMissing.length > 0) {
    throw new UserError(`${manager.command} did not supply ${titles(stillMissing)}.`);
  }
}

function titles(programs: readonly Program[]): string {
  return new Intl.ListFormat('en').format(programs.map((program) => REQUIREMENTS[program].title));
}

async function findMissing(programs: readonly Program[]): Promise<Program[]> {
  const present = await Promise.all(programs.map((program) => isPresent(REQUIREMENTS[program])));
  return programs.filter((_, index) => !present[index]);
}

/** Throws for a version that is too old: installing a second one beside it would change nothing. */
async function isPresent({ title, command, version }: Requirement): Promise<boolean> {
  const path = findCommand(command);
  if (!path || !version) return path !== undefined;
  // macOS has a java command that only fails until Java is installed.
  const output = await run(`run ${command}`, [path, version.flag]).catch(() => '');
  const major = version.major.exec(output)?.[1];
  if (Number(major) < version.least) {
    throw new UserError(
      `This command needs ${title}, but ${path} is version ${major}. Put a newer one first on the PATH.`,
    );
  }
  return major !== undefined;
}

async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  // Not in terminal mode, so that Ctrl-C stays a signal for the whole program.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  process.stderr.write(`${question} [Y/n] `);
  for await (const answer of lines) {
    lines.close();
    return /^(y|yes)?$/i.test(answer.trim());
  }
  signal?.throwIfAborted();
  return false;
}

async function succeeds(script: string, signal?: AbortSignal): Promise<boolean> {
  const child = spawn(script, { shell: true, stdio: ['inherit', 2, 2], signal });
  await once(child, 'exit');
  return child.exitCode === 0;
}
