import { once } from 'node:events';
import { createServer } from 'node:http';
import { parseConfig, xSettings } from '@amba/config';
import { expect, it, onTestFinished } from 'vitest';
import { XApi } from './api.ts';
import { takesToken, XCompliance } from './compliance.ts';

/** X as its integration guide describes it: the signed addresses are the API's, and need the token. */
async function start() {
  let isOpen = false;
  const server = createServer(({ method, url, headers }, response) => {
    const reply = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (headers.authorization !== 'Bearer the-token') return reply(401, { title: 'Unauthorized' });
    if (method === 'PUT') return reply(200, {});
    if (url.includes('/download')) return reply(200, { id: '1' });
    if (isOpen) return reply(409, { title: 'Conflict' });
    isOpen = true;
    const signed = (part) => `http://${headers.host}/2/compliance/jobs/7/${part}?token=signed`;
    reply(200, {
      data: { id: '7', upload_url: signed('upload'), download_url: signed('download') },
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const variables = {
    TWITTER_BEARER_TOKEN: 'the-token',
    TWITTER_API_URL: `http://127.0.0.1:${server.address().port}`,
  };
  const config = parseConfig({ variables, settings: {}, origin: '', baseDir: '.' });
  return new XCompliance(new XApi(xSettings(config)));
}

it("uploads and downloads at signed addresses of X's own API", async () => {
  const x = await start();
  const job = await x.createJob();
  await x.upload(job, ['1']);
  expect((await x.download(job)).join('')).toBe('{"id":"1"}');
});

it('takes a 409 for an open job, and not for missing rules', async () => {
  const x = await start();
  await x.createJob();
  await expect(x.createJob()).rejects.toThrow('another job');
});

it.each([
  ['https://api.x.com/2/compliance/jobs/7/upload', 'https://api.x.com', true],
  ['https://api.x.com/2/compliance/jobs/7/upload', 'https://api.twitter.com', true],
  ['https://api.x.com/2/compliance/jobs/7/upload', 'https://gateway.example', false],
  ['https://storage.googleapis.com/2/submission', 'https://api.x.com', false],
  ['https://api.x.com.example/2/upload', 'https://api.x.com', false],
  ['http://api.x.com/2/upload', 'https://api.x.com', false],
])('%s, named by %s, gets the token: %s', (url, api, expected) => {
  expect(takesToken(new URL(url), api)).toBe(expected);
});
