export * from './outputs.ts';
