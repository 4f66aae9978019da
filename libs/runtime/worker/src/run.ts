import { once } from 'node:events';
import { UserError } from '@amba/common';
import { createLog } from './log.ts';
import type { Assignment } from './messages.ts';
import { Worker } from './worker.ts';

// A worker leaves by itself, with time to save what it holds before its supervisor would kill it.
const SHARE_OF_GRACE = 0.6;

/** Runs a role in this process, which a supervisor has forked, until it is told to stop. */
export async function runWorker(role: (worker: Worker) => Promise<void>): Promise<never> {
  const stop = new AbortController();
  for (const event of ['SIGTERM', 'SIGINT', 'disconnect']) process.on(event, () => stop.abort());
  const [assignment] = (await once(process, 'message', { signal: stop.signal }).catch(() =>
    process.exit(0),
  )) as [Assignment];
  const log = await createLog(assignment.config, assignment.id);
  const worker = new Worker(assignment, log, stop.signal);

  const die = (error: unknown): never => {
    const stack = error instanceof Error && !(error instanceof UserError) ? error.stack : undefined;
    log.fatal({ cause: worker.explain(error), stack }, 'stopped by an error');
    worker.tellSupervisor({ fatal: worker.explain(error) });
    process.exit(1);
  };
  process.on('uncaughtException', die);
  stop.signal.addEventListener('abort', () => {
    // Says "stopping" at once, since a supervisor that was killed cannot sign its workers off.
    void worker.beat();
    setTimeout(() => process.exit(0), SHARE_OF_GRACE * assignment.config.monitor.killAfter);
  });

  // Sets the clock, and tells other replicas that this worker's entries are spoken for.
  await worker.beat();
  setInterval(() => void worker.beat(), assignment.config.monitor.checkEvery);
  await role(worker).catch(die);
  process.exit(0);
}
