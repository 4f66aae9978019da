// The package's published entry, for people who write consumers and transformers.
export { hashtagsOf, linksOf, mentionsOf } from './entities.ts';
export { authorOf, fullText } from './helpers.ts';
export { ambaEventSchema } from './schema.ts';
export type { AmbaEvent, EditableTweet as Tweet, Transformer } from './schema.ts';
