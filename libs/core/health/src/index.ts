export * from './gaps.ts';
export * from './observe.ts';
export { redisDown, redisProblems } from './pipeline-problems.ts';
export { tweets, type Problem } from './problem.ts';
export * from './status.ts';
export * from './incidents.ts';
export * from './message.ts';
export * from './workers.ts';
