export * from './leadership.ts';
export * from './log.ts';
export * from './loop.ts';
export * from './messages.ts';
export * from './run.ts';
export * from './worker.ts';
