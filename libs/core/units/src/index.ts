export * from './instant.ts';
export * from './quantities.ts';
