export * from './errors.ts';
export * from './hosts.ts';
export * from './lines.ts';
export * from './numbers.ts';
export * from './pieces.ts';
export * from './plain.ts';
export * from './time.ts';
export * from './version.ts';
