export * from './budget.ts';
export * from './correction.ts';
export * from './price.ts';
export * from './usage.ts';
