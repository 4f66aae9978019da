export * from './budget.ts';
export * from './correction.ts';
export * from './usage.ts';
