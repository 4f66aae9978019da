// The package's published entry, for people who write consumers and transformers.
export { authorOf, fullText, linksOf } from './helpers.ts';
export { ambaEventSchema, type AmbaEvent, type Transformer, type Tweet } from './schema.ts';
