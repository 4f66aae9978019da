import { spawn } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync, renameSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { duration, MINUTE, SECOND, sleep, UserError } from '@amba/common';
import { lockFolder } from './folder-lock.ts';
import { freePort } from './ports.ts';
import { makePrivate } from './private.ts';
import { quote } from './run.ts';

/** Long, because a server reads its whole backlog from disk before it is ready. */
const START_LIMIT_MS = 30 * MINUTE;
const STOP_LIMIT_MS = 30 * SECOND;
const POLL_MS = 20;

/**
 * Becomes the server, and leaves a watcher in its process group. The watcher reads a pipe from us,
 * which closes when we ask for a stop and also when we die, even by kill -9. It then ends the
 * group: politely, and by force at the deadline.
 */
const TETHER = `umask 077
exec 4<&0
(
  trap '' TERM
  read -r _ <&4
  kill -TERM 0
  kill -CONT 0
  waited=0
  while kill -0 $$ && [ $waited -lt ${STOP_LIMIT_MS / SECOND} ]; do sleep 1; waited=$((waited + 1)); done
  kill -KILL 0
) >/dev/null 2>&1 3>&- &
exec "$@" </dev/null 4<&-`;

export interface ServerOptions {
  readonly dataDir: string;
  /** Preferred; a free port is used when it is taken. */
  readonly port?: number;
  /** Cancels the start, which then rejects and leaves no process. It does not stop a ready server. */
  readonly signal?: AbortSignal;
  /** Added to the server's environment. */
  readonly variables?: NodeJS.ProcessEnv;
}

export interface LocalServer {
  readonly port: number;
  readonly pid: number;
  readonly logFile: string;
  /** Resolves when the server has ended, for any reason. It never rejects. */
  readonly exited: Promise<void>;
  readonly stop: () => Promise<void>;
}

export interface ServerKind {
  readonly name: string;
  /** What the server logs once it takes clients. An open port could be someone else's. */
  readonly readyText: string;
  /** Prepares the locked data folder, and returns the command line. */
  readonly prepare: (dataDir: string, port: number) => string[] | Promise<string[]>;
}

/** Starts a server in a process group of its own, out of reach of the terminal's Ctrl-C. */
export async function startServer(kind: ServerKind, options: ServerOptions): Promise<LocalServer> {
  const dataDir = resolve(options.dataDir);
  const logFile = join(dataDir, `${kind.name.toLowerCase()}.log`);
  const lock = await lockFolder(dataDir, options.signal);
  let server: LocalServer | undefined;
  try {
    const port = await freePort(options.port);
    const command = await kind.prepare(dataDir, port);
    makePrivate(dataDir);
    const { variables } = options;
    const { pid, ended, askToStop } = spawnTethered(command, variables, logFile, lock.serverFd);
    const exited = ended.then(lock.release);
    server = { port, pid, logFile, exited, stop: () => (askToStop(), exited) };
    await waitUntilReady(kind, server, options.signal);
    return server;
  } catch (error) {
    if (server) await server.stop();
    else lock.release();
    throw error;
  }
}

function spawnTethered(
  command: readonly string[],
  variables: ServerOptions['variables'],
  logFile: string,
  lockFd: number,
): { pid: number; ended: Promise<void>; askToStop: () => void } {
  if (existsSync(logFile)) renameSync(logFile, `${logFile}.previous`);
  const logFd = openSync(logFile, 'a', 0o600);
  const child = spawn('/bin/sh', ['-c', TETHER, 'sh', ...command], {
    env: { ...process.env, ...variables },
    detached: true,
    stdio: ['pipe', logFd, logFd, lockFd],
  });
  closeSync(logFd);
  const { pid, stdin } = child;
  if (pid === undefined) throw new Error(`Could not start a shell for ${command[0]}`);
  const ended = new Promise<void>((done) => child.once('exit', () => done()));
  return { pid, ended: ended.then(() => killGroup(pid)), askToStop: () => stdin?.destroy() };
}

/** Removes the watcher at once. While it lives, no other group can have this id. */
function killGroup(id: number): void {
  try {
    process.kill(-id, 'SIGKILL');
  } catch {
    // The watcher has already ended the group.
  }
}

async function waitUntilReady(
  { name, readyText }: ServerKind,
  { logFile, exited }: LocalServer,
  signal?: AbortSignal,
): Promise<void> {
  const log = (): string => readFileSync(logFile, 'utf8');
  const failure = (what: string): Error =>
    new UserError(`${name} ${what}. The end of ${logFile}:\n${quote(log())}`);
  const giveUpAt = performance.now() + START_LIMIT_MS;
  let running = true;
  void exited.then(() => (running = false));
  while (!log().includes(readyText)) {
    if (!running) throw failure('could not start');
    if (performance.now() > giveUpAt) throw failure(`was not ready in ${duration(START_LIMIT_MS)}`);
    await sleep(POLL_MS);
    signal?.throwIfAborted();
  }
}
