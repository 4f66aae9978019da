import { describeError, MINUTE } from '@amba/common';
import { redactor, type Config } from '@amba/config';
import type { Log } from '@amba/ports';
import { pino, type DestinationStream, type Logger } from 'pino';

export type { Logger };

/** Why the latest line could not be written. A process has one standard error. */
let logProblem: string | undefined;

/** Drops the lines that cannot be written, as on a full disk, since collecting matters more. */
function standardError(): DestinationStream {
  const open = (): DestinationStream =>
    pino.destination({ dest: 2, sync: true }).on('error', (error) => {
      logProblem = describeError(error);
      // The old stream would keep every line in memory for another try.
      stream = open();
    });
  let stream = open();
  return {
    write(line) {
      logProblem = undefined;
      stream.write(line);
    },
  };
}

/** Says why the log cannot be written, after trying again if it could not before. */
export function checkLog(log: Log): string | undefined {
  if (logProblem) log.error({ cause: logProblem }, 'earlier lines of this log were lost');
  return logProblem;
}

/** Logs to standard error: JSON lines, or readable lines on a terminal. */
export async function createLog(config: Config, name: string): Promise<Logger> {
  // Node itself and the console write there too.
  process.stderr.on('error', () => undefined);
  const destination = process.stderr.isTTY
    ? (await import('pino-pretty')).default({ destination: 2, sync: true, singleLine: true })
    : standardError();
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
