export { oneLine } from './escaping.ts';
export * from './format.ts';
export { matchesTags, tagsOf } from './tags.ts';
