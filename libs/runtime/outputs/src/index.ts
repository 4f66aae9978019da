export * from './format.ts';
export * from './sink.ts';
