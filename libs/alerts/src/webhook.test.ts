import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { compose } from '@amba/health';
import { listenOnLoopback } from '@amba/servers';
import fc from 'fast-check';
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { SERVICES } from './services.fixture.ts';
import { sendToWebhook } from './webhook.ts';

let calls;
const server = createServer(async (request, response) => {
  const url = new URL(request.headers['x-meant-for']);
  const bytes = await buffer(request);
  const json = bytes.length > 0 ? JSON.parse(bytes) : undefined;
  const facts = { url, bytes: bytes.length, userAgent: request.headers['user-agent'] };
  const answer = SERVICES[url.host]?.(json, facts) ?? {
    status: Number(url.searchParams.get('status') ?? 200),
  };
  calls.push({
    ...answer,
    url,
    json,
    method: request.method,
    login: request.headers.authorization,
  });
  const location = url.searchParams.get('to');
  response.writeHead(answer.status, location === null ? {} : { location }).end(answer.body);
});

// Whatever its address, every request goes to the server above and nowhere else.
beforeAll(async () => {
  const local = `http://127.0.0.1:${await listenOnLoopback(server)}/`;
  const realFetch = fetch;
  vi.stubGlobal('fetch', (url, init) => {
    expect(init.redirect).toBe('manual');
    init.headers.set('x-meant-for', url);
    return realFetch(local, init);
  });
});
afterAll(() => {
  vi.unstubAllGlobals();
  server.close();
});
beforeEach(() => void (calls = []));

const alertWith = (detail, count = 1) => {
  const incident = {
    key: 'k',
    level: 'alarm',
    title: 'It broke',
    detail,
    remedy: 'Mend it.',
    openedAt: 0,
  };
  return compose({ opened: Array(count).fill(incident), recovered: [], standing: [] }, 0);
};

const HOSTILE =
  '``` @everyone @here <!channel> <@123> <users/all> <at>Al</at> [a](https://b.example/c) ' +
  '<https://b.example|d> www.b.example *bold* {{DATE(x)}} &lt;';

describe.each([
  'https://hooks.slack.com/services/T0/B0/secret',
  'https://discord.com/api/webhooks/1/secret',
  'https://discordapp.com/api/v10/webhooks/1/secret/slack?thread_id=2',
  'https://example.webhook.office.com/webhookb2/a@b/IncomingWebhook/c/d',
  'https://prod-00.westeurope.logic.azure.com:443/workflows/a/triggers/manual/paths/invoke?sig=b',
  'https://default00.00.environment.api.powerplatform.com/powerautomate/automations/direct/workflows/a/triggers/manual/paths/invoke?sig=b',
  'https://chat.googleapis.com/v1/spaces/a/messages?key=b&token=c%3D',
])('%s', (address) => {
  async function post(alert) {
    await sendToWebhook(address, alert);
    return calls.at(-1);
  }

  it('shows the whole alert', async () => {
    const { shown, url } = await post(alertWith('Tom & Jerry ran.'));
    expect(shown).toMatch(/\[amba-twitter] It broke\n+It broke\n.*Tom & Jerry ran.\nMend it./);
    expect(url.search).toContain(new URL(address).search);
  });

  it("finds no mention, link or markup in other people's text", async () => {
    const { shown, parsed } = await post(alertWith(HOSTILE));
    expect(parsed.trim()).toBe('');
    expect(shown).not.toMatch(/[<>]|@\w|:\/\/|\.example|\{\{/);
    expect(shown).toContain('*bold*');
  });

  it.each(['a', '語', '😀', '&', '"', '\n.', '\u0001'])(
    'takes a very long alert of %j',
    async (unit) => {
      const { shown } = await post(alertWith(unit.repeat(5000), 30));
      expect(shown).toContain('It broke');
      expect(shown).toContain('Run "amba-twitter status" for the rest.');
      expect(shown.isWellFormed()).toBe(true);
    },
  );

  it('takes any text', async () => {
    const piece = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom(...HOSTILE.split(' ')));
    const property = fc.asyncProperty(fc.array(piece), async (pieces) => {
      expect((await post(alertWith(pieces.join('')))).parsed.trim()).toBe('');
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

it('does not count as sent what a Teams connector refuses under status 200', async () => {
  const sending = sendToWebhook('https://example.webhook.office.com/throttled', alertWith(''));
  await expect(sending).rejects.toThrow('did not post the alert');
});

it.each([
  'https://chat.test/hooks/secret',
  'https://hooks.slack.com.chat.test/services/a',
  'https://chat.test/discord.com/api/webhooks/1/a',
  'https://prod-01.logic.azure.com/workflows/a/triggers/When_a_HTTP_request_is_received/paths/invoke',
])('sends %s the plain JSON', async (address) => {
  const alert = alertWith('<a> @b');
  await sendToWebhook(address, alert);
  const text = `${alert.subject}\n\n${alert.text.replace('<a>', '‹a›')}`;
  expect(calls[0].json).toEqual({ ...alert, text });
});

it.each([
  [301, '/secret'],
  [302, '/secret'],
  [303, '/secret'],
  [307, 'http://chat.test/secret'],
])('does not count a %i to %s as sent, and does not name its path', async (status, to) => {
  const error = await sendToWebhook(
    `https://chat.test/?status=${status}&to=${to}`,
    alertWith(''),
  ).catch(String);
  expect(error).toMatch(/a redirect to https?:\/\/chat.test: give the final address/);
  expect(calls).toHaveLength(1);
});

it.each([
  [307, '/next', `Basic ${btoa('me:p@ss')}`],
  [308, 'https://other.test/next', undefined],
])('repeats the POST after a %i to %s', async (status, to, login) => {
  await sendToWebhook(`https://me:p%40ss@chat.test/?status=${status}&to=${to}`, alertWith(''));
  expect(calls[1]).toMatchObject({ method: 'POST', json: calls[0].json, login });
});

it('gives up on redirects that never end', async () => {
  const sending = sendToWebhook('https://chat.test/?status=307&to=%23again', alertWith(''));
  await expect(sending).rejects.toThrow('HTTP 307');
});
