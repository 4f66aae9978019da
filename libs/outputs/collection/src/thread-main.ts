// The program of a CollectionThread, which sends it one request at a time. It has one connection
// for life: the SQLite package lets go of a closed file only when its thread ends.
import { parentPort, workerData } from 'node:worker_threads';
import { describeError } from '@amba/common';
import { Collection, LockedError, type OpenOptions } from './collection.ts';
import { OPERATIONS, type Operation, type Reply, type Request } from './operations.ts';
import { explained } from './sqlite.ts';

const port = parentPort!;
const { path, ...options } = workerData as OpenOptions & { path: string };
let collection: Collection | undefined;

async function answer(name: Operation, args: unknown[]): Promise<Reply> {
  try {
    if (collection && !collection.isInPlace) {
      // The log stays behind when the file is moved, and holds its latest tweets.
      collection.emptyLog();
      return { kind: 'moved' };
    }
    collection ??= await Collection.open(path, options);
    const operation = OPERATIONS[name] as (collection: Collection, ...args: unknown[]) => unknown;
    return { kind: 'done', result: await operation(collection, ...args) };
  } catch (error) {
    // Any other failure needs a new connection: one that found its file read-only stays so.
    const kind = collection && error instanceof LockedError ? 'locked' : 'failed';
    return { kind, reason: describeError(explained(error, path)) };
  }
}

port.on('message', (request: Request) => {
  if (request.name !== 'close') {
    return void answer(request.name, request.args).then((reply) => port.postMessage(reply));
  }
  collection?.close();
  port.close();
});
