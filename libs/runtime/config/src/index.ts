export * from './collection.ts';
export * from './config.ts';
export * from './data-folder.ts';
export * from './flags.ts';
export * from './load.ts';
export * from './outputs.ts';
export * from './required.ts';
export * from './secrets.ts';
