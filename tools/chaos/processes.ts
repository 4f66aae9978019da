import { readFileSync } from 'node:fs';

// Linux's /proc knows these at once, also while Redis is away and the status is not to be had.

function about(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

export function childrenOf(pid: number): number[] {
  return about(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
}

/** The process and all that descends from it, parents first. */
export function familyOf(pid: number): number[] {
  return [pid, ...childrenOf(pid).flatMap(familyOf)];
}

/** False for a process that is frozen, dead or gone. */
export function isRunning(pid: number): boolean {
  return /^State:\t[RSD]/m.test(about(pid, 'status'));
}

/** Leaves out the processes that are gone already. */
export function signalAll(pids: number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }
}
