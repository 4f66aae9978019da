export * from './overflow.ts';
export * from './store.ts';
