export * from './output.ts';
export * from './source.ts';
