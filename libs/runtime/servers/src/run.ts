import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { UserError } from '@amba/common';

const QUOTED_LINES = 20;

/** The end of a program's output, indented for an error message. */
export function quote(output: string): string {
  return output.trim().split('\n').slice(-QUOTED_LINES).join('\n').replace(/^/gm, '  ');
}

/** Runs a program to its end and returns all that it printed. A failure quotes that text. */
export function run(
  purpose: string,
  [program, ...args]: readonly [string, ...string[]],
  { signal, variables }: { signal?: AbortSignal; variables?: NodeJS.ProcessEnv } = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(
      program,
      args,
      { signal, env: { ...process.env, ...variables } },
      (error, stdout, stderr) => {
        const output = stdout + stderr;
        if (!error) resolve(output);
        else if (signal?.aborted) reject(signal.reason as Error);
        else reject(new UserError(`Could not ${purpose}:\n${quote(output || error.message)}`));
      },
    );
  });
}

/** The command for one of the scripts that lie beside this file, in the source and in the build. */
export function script(name: 'repair-redis' | 'prepare-kafka'): [string, string] {
  return ['/bin/sh', fileURLToPath(new URL(`./${name}.sh`, import.meta.url))];
}
