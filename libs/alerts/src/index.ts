export * from './channels.ts';
export { CHANNEL_DEADLINE_MS } from './settings.ts';
export { checkMail } from './mail.ts';
export { ping } from './webhook.ts';
