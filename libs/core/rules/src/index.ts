export * from './definitions.ts';
export * from './operators.ts';
export * from './ownership.ts';
export * from './pack.ts';
export * from './plan.ts';
export * from './presets.ts';
export * from './search.ts';
export * from './syntax.ts';
