export * from './log.ts';
export * from './output.ts';
export * from './source.ts';
export * from './store.ts';
