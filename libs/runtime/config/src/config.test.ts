import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@amba/testing';
import { describe, expect, it } from 'vitest';
import { loadConfig, parseConfig, redactor, transformerFromFlags } from './index.ts';

const parse = (variables = {}, settings = {}) =>
  parseConfig({ variables, settings, origin: 'settings.yaml', baseDir: '/base' });

describe('the defaults', () => {
  it("send amba-events to Amba's topic, and change no rule", () => {
    const config = parse();
    expect(config.outputs.events).toMatchObject({
      transformer: { format: 'amba-event' },
      destination: { kind: 'kafka', topic: 'events_unlinked-discusses', partitions: 3 },
    });
    expect(config.rules).toEqual([]);
    expect(config.monitor).toMatchObject({ host: '127.0.0.1', port: 8787 });
  });

  it("outlast X's 20 s between keep-alives, and replace a stalled worker within 30 s", () => {
    const { x, monitor } = parse();
    expect(x.silenceLimit).toBeGreaterThanOrEqual(30_000);
    const noticeMs = Math.max(monitor.stallAfter, monitor.noProgressAfter) + 2 * monitor.checkEvery;
    expect(noticeMs + monitor.killAfter).toBeLessThan(30_000);
  });
});

describe('an error names the setting', () => {
  it.each([
    [{ REDIS_URL: 'localhost:6379' }, {}, 'REDIS_URL: must be a URL such as redis://'],
    [{ KAFKA_BROKERS: 'a:9092,b' }, {}, 'KAFKA_BROKERS: must be host:port'],
    [{ MONITOR_PORT: 'high' }, {}, 'MONITOR_PORT: must be a port number'],
    [{ SMTP_URL: 'smtp://localhost' }, {}, 'SMTP_URL and ALERT_EMAIL_TO: set both or neither'],
    [{}, { monitor: { stallAfter: 30 } }, 'settings.yaml: monitor.stallAfter: needs a positive'],
    [{}, { monitor: { stallAfter: '3 parsecs' } }, 'monitor.stallAfter: needs a positive'],
    [{}, { monitor: { checkEvery: '20s' } }, 'monitor.stallAfter: must be at least'],
    [{}, { monitor: { checkEvery: '0s' } }, 'monitor.checkEvery: needs a positive'],
    [{}, { outputs: { a: { file: { path: 'a', retention: '6M' } } } }, 'file.retention: needs'],
    [{}, { fetcher: { queueSize: '64' } }, 'fetcher.queueSize: needs a positive'],
    [{}, { budget: { daily: '10,000' } }, 'budget.daily: must be a whole number'],
    [{}, { output: {} }, 'Unrecognized key: "output"'],
    [{}, { outputs: { a: {} } }, 'outputs.a: needs exactly one of'],
    [{}, { outputs: { a: { file: 'a', format: 'jsonl' } } }, 'outputs.a.fields: must be given'],
    [{}, { outputs: { a: { file: 'a' }, b: { file: './a' } } }, 'outputs.b.file: is also the file'],
    [{}, { x: { timeScale: 0.1 } }, 'x.timeScale'],
  ])('%j %j', (variables, settings, message) => {
    expect(() => parse(variables, settings)).toThrow(message);
  });

  it('and never its value', () => {
    const variables = {
      REDIS_URL: 'http://:hunter2secret@host',
      TWITTER_BEARER_TOKEN: 'hunter2 x',
    };
    expect(() => parse(variables)).toThrow(/TWITTER_BEARER_TOKEN[^]*REDIS_URL/);
    expect(() => parse(variables)).not.toThrow('hunter2');
  });

  it('or the flag', () => {
    expect(() => transformerFromFlags({ format: 'jsonl' })).toThrow('--fields: must be given');
  });
});

it("takes Amba's spelling of the brokers, and a listener copied from Kafka's settings", () => {
  const { kafka } = parse({ KAFKA_BOOTRSTRAP_SERVER: 'PLAINTEXT://a:9092, b:9092' });
  expect(kafka.brokers).toEqual(['a:9092', 'b:9092']);
});

it.each([
  [{ HTTPS_PROXY: 'proxy.test:3128' }, 'http://proxy.test:3128'],
  [{ HTTPS_PROXY: 'http://proxy.test', NO_PROXY: 'localhost,.x.com' }, undefined],
  [{ HTTPS_PROXY: 'http://proxy.test', NO_PROXY: 'pi.x.com' }, 'http://proxy.test'],
])('finds the proxy for %j', (variables, proxyUrl) => {
  expect(parse(variables).x.proxyUrl).toBe(proxyUrl);
});

it('hides secrets, also where a server has decoded them', () => {
  const hide = redactor(
    parse({
      TWITTER_BEARER_TOKEN: 'AAAA%3Dtoken',
      REDIS_URL: 'redis://:p%40ssword@host',
      ALERT_WEBHOOK_URL: 'https://chat.test/hooks/T0K3N',
    }),
  );
  expect(hide('AAAA%3Dtoken p@ssword chat.test/hooks/T0K3N')).toBe(
    '[hidden] [hidden] chat.test[hidden]',
  );
});

it.each([
  ['https://a.test/1,https://b.test/2', ['https://a.test/1', 'https://b.test/2']],
  ['https://a.test/1, https://b.test/2,', ['https://a.test/1', 'https://b.test/2']],
  [
    'https://a.test/1\r\nhttps://b.test/2;https://a.test/1',
    ['https://a.test/1', 'https://b.test/2'],
  ],
  ['https://a.test/?to=ann,bob', ['https://a.test/?to=ann,bob']],
])('reads the webhooks in %j', (ALERT_WEBHOOK_URL, addresses) => {
  expect(parse({ ALERT_WEBHOOK_URL }).alerts.webhookUrls).toEqual(addresses);
});

it("hides every webhook's path, query and login, and no ordinary word", () => {
  const token = 'a1b2c3d4e5f6a7b8c9%3D';
  const ALERT_WEBHOOK_URL = `https://me:p4ssword@a.test/hooks/1 https://b.test/hooks/12?key=K3Y&token=${token}&to=events`;
  const hide = redactor(parse({ ALERT_WEBHOOK_URL }));
  expect(hide(ALERT_WEBHOOK_URL)).toBe(
    'https://me:[hidden]@a.test[hidden] https://b.test[hidden][hidden]',
  );
  expect(hide('key=K3Y a1b2c3d4e5f6a7b8c9= events')).toBe('[hidden] [hidden] events');
});

describe('files', () => {
  async function load(files, environment = {}) {
    process.chdir(tempDir());
    mkdirSync('etc');
    for (const [name, contents] of Object.entries(files)) writeFileSync(name, contents);
    return loadConfig({}, environment);
  }

  it('are not ignored for a forgotten AMBA_CONFIG=none', async () => {
    const files = { 'amba-twitter.yaml': 'budget: { daily: 5 }' };
    await expect(async () => load(files, { AMBA_CONFIG: 'none' })).rejects.toThrow('Remove one');
  });

  it('are read as Windows saves them', async () => {
    const config = await load({
      '.env': '\ufeffTWITTER_BEARER_TOKEN = "abc"\r\nexport MONITOR_PORT=9 # ours\r\n',
      'amba-twitter.yaml': '\ufeffbudget:\r\n  daily: "5"\r\nmonitor:\r\n  # port\r\n',
    });
    expect([config.x.token, config.monitor.port, config.budget.daily]).toEqual(['abc', 9, 5]);
  });

  it.each([
    ['CR line ends', 'budget:\r  daily: 5 # tweets\rmonitor:\r'],
    ['no-break spaces', 'budget:\n\u00a0\u00a0daily:\u00a05\n'],
  ])('are read with %s', async (_, yaml) => {
    expect((await load({ 'amba-twitter.yaml': yaml })).budget.daily).toBe(5);
  });

  it('give way to the environment, unless its value is empty', async () => {
    const files = { '.env': 'TWITTER_BEARER_TOKEN=old\nMONITOR_PORT=9', secret: 'new\n' };
    const config = await load(files, { TWITTER_BEARER_TOKEN_FILE: 'secret', MONITOR_PORT: '' });
    expect([config.x.token, config.monitor.port]).toEqual(['new', 9]);
  });

  it('anchor their paths at the settings file', async () => {
    const files = { 'etc/a.yaml': 'outputs: {a: {file: out.txt.gz, fields: "id, text"}}' };
    expect((await load(files, { AMBA_CONFIG: 'etc/a.yaml' })).outputs.a).toMatchObject({
      transformer: { format: 'text', fields: ['id', 'text'], delimiter: '|' },
      destination: { path: join(process.cwd(), 'etc/out.txt.gz'), gzip: true },
    });
  });

  it.each([
    [{ '.env': Buffer.from('\ufeffA=b', 'utf16le') }, {}, 'Cannot read .env: save it as UTF-8'],
    [{}, { AMBA_CONFIG: 'gone.yaml' }, 'Cannot read gone.yaml: ENOENT'],
    [{ 'amba-twitter.yaml': 'x:\n\tgzip: true' }, {}, 'at line 2'],
    [{ 'amba-twitter.yaml': '- a' }, {}, 'must hold sections'],
    [{}, { TWITTER_BEARER_TOKEN_FILE: 'AAAA' }, /^Cannot read the file that \w+ names: ENOENT.$/],
  ])('are refused clearly: %#', async (files, environment, message) => {
    await expect(load(files, environment)).rejects.toThrow(message);
  });
});
