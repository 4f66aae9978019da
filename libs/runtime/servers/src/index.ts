export * from './kafka-jars.ts';
export * from './kafka.ts';
export * from './keep-running.ts';
export * from './ports.ts';
export * from './private.ts';
export * from './programs.ts';
export * from './redis.ts';
export type { LocalServer, ServerOptions } from './server.ts';
