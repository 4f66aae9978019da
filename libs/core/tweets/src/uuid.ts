import { hash } from 'node:crypto';

const URL_NAMESPACE = Buffer.from('6ba7b8119dad11d180b400c04fd430c8', 'hex');

/** UUID version 5 (RFC 9562) in the URL namespace, for a fraction of the uuid package's time. */
export function uuidOfUrl(url: string): string {
  const hex = hash('sha1', Buffer.concat([URL_NAMESPACE, Buffer.from(url)]));
  const variant = '89ab'.charAt(parseInt(hex.charAt(16), 16) % 4);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-5${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}
