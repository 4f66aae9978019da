export * from './programs.ts';
export * from './supervisor.ts';
