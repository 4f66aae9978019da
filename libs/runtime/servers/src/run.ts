import { execFile } from 'node:child_process';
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
  signal?: AbortSignal,
): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { signal }, (error, stdout, stderr) => {
      const output = stdout + stderr;
      if (!error) resolve(output);
      else if (signal?.aborted) reject(signal.reason as Error);
      else reject(new UserError(`Could not ${purpose}:\n${quote(output || error.message)}`));
    });
  });
}
