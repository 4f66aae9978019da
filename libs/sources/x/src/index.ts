export * from './api.ts';
export { announcedFailure, XError } from './failures.ts';
export * from './pacing.ts';
export * from './rules.ts';
export * from './stream.ts';
