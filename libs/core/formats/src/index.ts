export { matchesTags } from './tags.ts';
export { createTransformer, type RecordTransformer } from './transformer.ts';
