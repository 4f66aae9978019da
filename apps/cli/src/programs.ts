import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';

/** Runs another of our programs, out of reach of Ctrl-C. It ends when its channel to us closes. */
export function forkProgram(name: string, args: string[] = [], stdout: 1 | 2 = 2): ChildProcess {
  const program = new URL(`./${name}.js`, import.meta.url);
  return fork(program, args, { detached: true, stdio: ['ignore', stdout, 2, 'ipc'] });
}

export async function killProgram(child: ChildProcess): Promise<void> {
  if (child.kill('SIGKILL')) await once(child, 'exit');
}
