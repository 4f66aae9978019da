import { MINUTE } from '@amba/common';
import { redactor, type Config } from '@amba/config';
import type { Log } from '@amba/ports';
import { pino, type Logger } from 'pino';

export type { Logger };

/** Logs to standard error: JSON lines, or readable lines on a terminal. */
export async function createLog(config: Config, name: string): Promise<Logger> {
  const destination = process.stderr.isTTY
    ? (await import('pino-pretty')).default({ destination: 2, sync: true, singleLine: true })
    : pino.destination({ dest: 2, sync: true });
  return pino(
    {
      name,
      base: {},
      level: config.logLevel,
      timestamp: pino.stdTimeFunctions.isoTime,
      hooks: { streamWrite: redactor(config) },
    },
    destination,
  );
}

/** Logs a failure that comes back at every retry: at once, and then once a minute. */
export function recurring(log: Log, message: string): (cause: string) => void {
  let quietUntil = 0;
  let times = 0;
  return (cause) => {
    times += 1;
    if (performance.now() < quietUntil) return;
    log.warn({ cause, times }, message);
    quietUntil = performance.now() + MINUTE;
    times = 0;
  };
}
