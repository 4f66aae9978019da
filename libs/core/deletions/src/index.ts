export * from './answer.ts';
export * from './check.ts';
export * from './deletion.ts';
export * from './scrub.ts';
export { layoutOf, noIds, type Columns, type Layout } from './layout.ts';
export * from './records.ts';
