// The program that runs a user's module. Usage: module-host.js PATH MEMORY_BYTES
import { AsyncLocalStorage } from 'node:async_hooks';
import { writeSync } from 'node:fs';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { describeError, megabytes } from '@amba/common';
import { readLine } from '@amba/tweets';
import { importFunction } from './module-function.ts';
import { offerEvents } from './module-imports.ts';
import { RECORD_MARK, REPLY_FD, type Reply, type Request } from './module-messages.ts';

interface Call {
  readonly number: number;
  readonly tweetId: string;
  readonly line: Buffer;
  failed?: boolean;
}

const [path = '', memoryBytes] = process.argv.splice(2);
/** Follows a call into the timers and promises that it starts. */
const calls = new AsyncLocalStorage<Call>();
let callCount = 0;
let running: Call | undefined;

const encode = (reply: Reply): string => `${JSON.stringify(reply)}\n`;

function send(line: string): void {
  const bytes = Buffer.from(line);
  try {
    for (let done = 0; done < bytes.length;) done += writeSync(REPLY_FD, bytes, done);
  } catch {
    // Nobody listens any more, and the closed channel is about to end this process.
  }
}

/** A thread, because it must act while the module spins. V8's own limit does not count buffers. */
function startWatchdog(): void {
  const reason = `it used over ${megabytes(Number(memoryBytes))} of memory`;
  const source = `
    let orphanedTicks = 0;
    setInterval(() => {
      if (process.ppid !== ${process.ppid}) orphanedTicks++;
      const tooLarge = process.memoryUsage.rss() > ${memoryBytes};
      try {
        if (tooLarge) require('node:fs').writeSync(${REPLY_FD}, require('node:worker_threads').workerData);
      } finally {
        if (tooLarge || orphanedTicks > 20) process.kill(process.pid, 'SIGKILL');
      }
    }, 100);`;
  const workerData = encode({ kind: 'ending', reason });
  new Worker(source, { eval: true, workerData, execArgv: [] }).unref();
}

/** Holds a failure outside the function against the tweet whose call led to it. */
function blame(reason: string): void {
  const call = calls.getStore();
  if (!call || call.failed || call === running) return;
  call.failed = true;
  const { number, tweetId, line } = call;
  send(encode({ kind: 'late', reason, call: number, tweetId, line: line.toString('base64') }));
}

function answer(toRecord: Awaited<ReturnType<typeof importFunction>>, line: Buffer): string {
  const number = callCount++;
  const reading = readLine(line);
  if (reading.kind !== 'tweet') return encode({ kind: 'failure', reason: 'it is not a tweet' });
  running = { number, tweetId: reading.tweet.id, line };
  try {
    const record = calls.run(running, toRecord, reading.tweet);
    return record === undefined ? encode({ kind: 'skip' }) : `${RECORD_MARK}${record}\n`;
  } catch (error) {
    running.failed = true;
    return encode({ kind: 'failure', reason: describeError(error) });
  } finally {
    running = undefined;
  }
}

/** Gives what the calls left behind its turn, so that it can fail before the records are written. */
async function finishBatch(): Promise<void> {
  await setImmediate();
  if (process.getActiveResourcesInfo().includes('Timeout')) await setTimeout(1);
  send(encode({ kind: 'ready' }));
}

startWatchdog();
offerEvents(new URL('./events.js', import.meta.url));
process.on('disconnect', () => process.exit(0));
process.on('exit', (code) => blame(`it exited with code ${code} after the call`));
process.on('uncaughtException', (error) => {
  if (calls.getStore()) blame(`after the call: ${describeError(error)}`);
  else console.error(`The module ${path} failed outside any call: ${describeError(error)}`);
});

send(encode({ kind: 'loading' }));
const toRecord = await importFunction(path).catch((error: unknown) => {
  send(encode({ kind: 'ending', reason: describeError(error) }));
  process.exit(1);
});
process.on('message', (request: Request) => {
  // Without the channel's hold on it, the process ends when the module's own work has.
  if (request === 'end') return process.channel?.unref();
  for (const { buffer, byteOffset, length } of request) {
    send(answer(toRecord, Buffer.from(buffer, byteOffset, length)));
  }
  void finishBatch();
});
send(encode({ kind: 'ready' }));
