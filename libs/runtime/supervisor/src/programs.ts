import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';

/**
 * V8 counts buffers towards the heap's growth, so a small heap through which tweets pass is fully
 * collected many times a second. More room to grow spares most of that. The young generation bounds
 * memory: the fetcher makes few objects, and the parser's must hold two batches.
 */
const V8_FLAGS: Record<string, string[]> = {
  fetcher: ['--heap-growing-percent=300', '--max-semi-space-size=1'],
  parser: ['--heap-growing-percent=200', '--max-semi-space-size=16'],
};

/** Runs another of our programs, out of reach of Ctrl-C. It ends when its channel to us closes. */
export function forkProgram(name: string, args: string[] = [], stdout: 1 | 2 = 2): ChildProcess {
  const program = new URL(`./${name}.js`, import.meta.url);
  const execArgv = [...(V8_FLAGS[name] ?? []), ...process.execArgv];
  return fork(program, args, { execArgv, detached: true, stdio: ['ignore', stdout, 2, 'ipc'] });
}

export async function killProgram(child: ChildProcess): Promise<void> {
  if (child.kill('SIGKILL')) await once(child, 'exit');
}
