export * from './folders.ts';
export * from './proxy.ts';
export * from './servers.ts';
export * from './shared-kafka.ts';
export * from './simulator.ts';
export * from './smtp.ts';
export * from './topics.ts';
export * from './until.ts';
