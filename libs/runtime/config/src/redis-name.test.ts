import { expect, it } from 'vitest';
import { redisName } from './redis-name.ts';

const nameOf = (url, bundled) => redisName({ redis: { url, bundled } });

it('tells databases apart by host, port and number', () => {
  const urls = ['redis://a', 'redis://b', 'redis://a:6380', 'redis://a/1'];
  expect(new Set(urls.map((url) => nameOf(url))).size).toBe(urls.length);
});

it('gives one database one name, however it is written', () => {
  expect(nameOf('rediss://me:secret@a:6379/0')).toBe(nameOf('redis://a'));
});

it('knows the bundled Redis on any port, and from any other on this machine', () => {
  const bundled = nameOf('redis://127.0.0.1:16379', true);
  expect(nameOf('redis://127.0.0.1:40000', true)).toBe(bundled);
  expect(nameOf('redis://127.0.0.1:6379')).not.toBe(bundled);
});
