export type { Findings } from './findings.ts';
export { archiveSource, readArchives } from './read.ts';
