export { oneLine } from './escaping.ts';
export { isField, isTweetField } from './fields.ts';
export * from './format.ts';
export { matchesTags, tagsOf } from './tags.ts';
