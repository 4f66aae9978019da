export type { ArchivedTweet } from './archive.ts';
export { readArchives } from './read.ts';
export { reportCounts, type Counts } from './report.ts';
