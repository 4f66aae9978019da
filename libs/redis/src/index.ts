export { Connection, RedisError, withRedis } from './connection.ts';
export * from './dead-letters.ts';
export * from './documents.ts';
export { append } from './entries.ts';
export {
  addGap,
  noteCause,
  readAllGaps,
  readCoveredUntil,
  readGaps,
  readNewGaps,
  saveGap,
} from './gaps.ts';
export { declareOutputs } from './groups.ts';
export * from './leases.ts';
export * from './output-queue.ts';
export { readReceived } from './received.ts';
export * from './samples.ts';
export * from './server.ts';
export * from './snapshot.ts';
export * from './store.ts';
export * from './workers.ts';
