export type { Facts, RuleTime, TweetGroup } from './facts.ts';
export { toHtml } from './html.ts';
export { toMarkdown } from './markdown.ts';
export { makeReport, type Report } from './report.ts';
export { sectionsOf } from './sections.ts';
