export { Collection } from './collection.ts';
export { readStoredCoveredUntil, readStoredGaps } from './history.ts';
export { collectionOutput } from './output.ts';
export { ReplayFile } from './replay-file.ts';
export { findTweet, type StoredTweet } from './rows.ts';
export { selectTweets, type Selection } from './select.ts';
export { explained } from './sqlite.ts';
export { storeLines } from './store.ts';
export { CollectionThread } from './thread.ts';
