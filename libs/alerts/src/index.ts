export * from './channels.ts';
export * from './incidents.ts';
export * from './message.ts';
