// The program of a CollectionThread, which sends it one request at a time.
import { parentPort, workerData } from 'node:worker_threads';
import { describeError } from '@amba/common';
import { Collection, type OpenOptions } from './collection.ts';
import { OPERATIONS, type Operation, type Reply, type Request } from './operations.ts';
import { explained } from './sqlite.ts';

const port = parentPort!;
const { path, ...options } = workerData as OpenOptions & { path: string };
let collection: Collection | undefined;

function close(): void {
  const closing = collection;
  collection = undefined;
  try {
    // The log stays behind when the file is moved, and holds its latest tweets.
    if (closing && !closing.isInPlace) closing.emptyLog();
  } finally {
    closing?.close();
  }
}

async function answer(name: Operation, args: unknown[]): Promise<Reply> {
  try {
    if (!collection?.isInPlace) close();
    collection ??= await Collection.open(path, options);
    const operation = OPERATIONS[name] as (collection: Collection, ...args: unknown[]) => unknown;
    return { result: await operation(collection, ...args) };
  } catch (error) {
    // A connection that found its file read-only would stay so after the file is mended.
    close();
    return { failure: describeError(explained(error, path)) };
  }
}

port.on('message', (request: Request) => {
  if (request.name !== 'close') {
    return void answer(request.name, request.args).then((reply) => port.postMessage(reply));
  }
  close();
  port.close();
});
