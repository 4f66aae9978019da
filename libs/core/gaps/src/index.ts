export * from './fill.ts';
export * from './gap.ts';
export * from './plan.ts';
export * from './recovered.ts';
