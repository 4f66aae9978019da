export { oneLine } from './escaping.ts';
export * from './format.ts';
export { matchesTags } from './tags.ts';
