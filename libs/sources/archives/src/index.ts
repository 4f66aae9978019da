export type { Findings } from './archive.ts';
export { archiveSource, readArchives } from './read.ts';
