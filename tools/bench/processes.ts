import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

/** The processor time of all the threads so far. Unlike `stat`, `schedstat` is finer than 10 ms. */
export function cpuMs(pid: number): number {
  const nanoseconds = readdirSync(`/proc/${pid}/task`).map((thread) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10),
  );
  return nanoseconds.reduce((sum, spent) => sum + spent) / 1e6;
}

/** The most memory that the process has had resident. */
export function peakBytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) * 1024;
}

/** Starts a program that is killed when the benchmark ends, at the latest. */
export function launch(program: string, args: string[], options: SpawnOptions): ChildProcess {
  const child = spawn(program, args, options);
  const end = (): boolean => child.kill('SIGKILL');
  process.once('exit', end);
  return child.once('exit', () => process.off('exit', end));
}

export async function kill(child: ChildProcess): Promise<void> {
  if (child.kill('SIGKILL')) await once(child, 'exit');
}

/** Runs Node to its end, with standard output thrown away or sent to an open file. */
export async function runNode(
  args: string[],
  { output = 'ignore', ...options }: SpawnOptions & { output?: number | 'ignore' } = {},
): Promise<{ elapsedMs: number; stderr: string }> {
  const startedAt = performance.now();
  const child = launch(process.execPath, args, { ...options, stdio: ['ignore', output, 'pipe'] });
  const [stderr] = await Promise.all([text(child.stderr!), once(child, 'close')]);
  if (child.exitCode !== 0) throw new Error(`node ${args.join(' ')} failed: ${stderr}`);
  return { elapsedMs: performance.now() - startedAt, stderr };
}
