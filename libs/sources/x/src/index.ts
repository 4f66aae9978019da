export * from './added-rules.ts';
export { REQUEST_DEADLINE_MS, XApi } from './api.ts';
export { timeAtX } from './clock.ts';
export { XError } from './failures.ts';
export { fieldQuery } from './fields.ts';
export * from './rule-keeper.ts';
export * from './rules.ts';
export type * from './settings.ts';
export { XStream } from './stream.ts';
