import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { until } from '@amba/testing';

type Variables = Record<string, string | undefined>;

/** Runs a shell line and returns its standard output. npm keeps the developer's registry settings. */
export async function shell(line: string, cwd: string, env = process.env): Promise<string> {
  const quick = { npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
  return (await promisify(exec)(line, { cwd, env: { ...env, ...quick } })).stdout;
}

/** An environment for the product, with none of the developer's token, servers or mail settings. */
export function cleanEnvironment(variables: Variables = {}): Variables {
  const { PATH, HOME, TMPDIR, XDG_CACHE_HOME } = process.env;
  return { PATH, HOME, TMPDIR, XDG_CACHE_HOME, MONITOR_PORT: '0', ...variables };
}

export interface Launched {
  /** Waits until the program has printed this, on either stream. */
  readonly prints: (pattern: RegExp) => Promise<unknown>;
  /** Signals its process group, as a terminal does, and gives the exit code. */
  readonly stop: (signal: NodeJS.Signals) => Promise<number | null>;
}

/** Starts a shell line that runs until it is stopped, or until the test ends. */
export function launch(line: string, cwd: string, env: Variables): Launched {
  const child = spawn(`exec ${line}`, { cwd, env, shell: true, detached: true });
  // 'close' waits for every descendant that shares the output, so a leftover worker fails the test.
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => (output += text));
  }
  const stop = async (signal: NodeJS.Signals): Promise<number | null> => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, signal);
    await closed;
    return child.exitCode;
  };
  onTestFinished(async () => void (await stop('SIGTERM')));
  const prints = (pattern: RegExp): Promise<unknown> =>
    until(() => pattern.test(output), { timeoutMs: 240_000 }).catch(() => {
      throw new Error(`${line} never printed ${pattern}:\n${output}`);
    });
  return { prints, stop };
}
