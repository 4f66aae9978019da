export { createTable, DEFAULT_FIELDS, type Cell, type Column } from './columns.ts';
export { oneLine } from './escaping.ts';
export { isField, isTweetField } from './fields.ts';
export * from './format.ts';
export { matchesTags, tagsOf } from './tags.ts';
