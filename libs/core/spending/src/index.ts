export * from './budget.ts';
export * from './usage.ts';
