export * from './errors.ts';
export * from './lines.ts';
export * from './time.ts';
