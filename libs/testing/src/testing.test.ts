import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Redis } from 'ioredis';
import { createTransport } from 'nodemailer';
import { describe, expect, it, onTestFinished } from 'vitest';
import { listenOnLoopback } from '@amba/servers';
import { readTopic, sharedKafka, startProxy, startSmtp, testRedis, until } from './index.ts';

describe('until', () => {
  it('returns the first truthy value', async () => {
    const values = [0, undefined, 'ready'];
    expect(await until(() => values.shift())).toBe('ready');
  });

  it('names what it waited for, and the last error', async () => {
    const waiting = until(() => Promise.reject('refused'), { what: 'a reply', timeoutMs: 1 });
    await expect(waiting).rejects.toMatchObject({ message: /a reply/, cause: 'refused' });
  });
});

it('restarts Redis on its port, with its data or empty', async () => {
  const server = await testRedis();
  const redis = new Redis(server.url).on('error', () => {});
  onTestFinished(() => (redis.disconnect(), server.stop()));
  await redis.set('kept', 'yes');
  const firstPid = server.pid;

  await server.restart();
  expect(server.pid).not.toBe(firstPid);
  expect(await redis.get('kept')).toBe('yes');
  await server.restart({ empty: true });
  expect(await redis.get('kept')).toBeNull();
});

it('reads a topic back, and a missing topic as empty', async () => {
  const { brokers } = await sharedKafka();
  expect(await readTopic(brokers, 'read-back')).toEqual([]);
  const args = ['-P', '-b', brokers, '-t', 'read-back', '-K:', '-D|', '-H', 'kind=test'];
  execFileSync('kcat', args, { input: '1:two\nlines|2:日本語 🦋' });
  expect(await readTopic(brokers, 'read-back')).toMatchObject([
    { key: '1', value: 'two\nlines', offset: 0, headers: { kind: 'test' } },
    { key: '2', value: '日本語 🦋', offset: 1 },
  ]);
});

it('receives mail, and again after an outage', async () => {
  const smtp = await startSmtp();
  onTestFinished(smtp.stop);
  const send = (subject) =>
    createTransport(smtp.url).sendMail({ from: 'a@example.org', to: 'b@example.org', subject });
  await send('first');
  await smtp.stop();
  await expect(send('lost')).rejects.toThrow('ECONNREFUSED');
  await smtp.start();
  await send('second');
  expect(smtp.mails.map((mail) => mail.subject)).toEqual(['first', 'second']);
});

describe('the proxy', () => {
  async function proxiedEcho() {
    const heard = [];
    const echo = createServer((socket) => {
      socket.on('error', () => {}).on('data', (data) => heard.push(String(data)));
      socket.pipe(socket);
    });
    const proxy = await startProxy(await listenOnLoopback(echo));
    onTestFinished(() => (echo.close(), proxy.stop()));
    const say = (word) => {
      const socket = connect(proxy.port, '127.0.0.1').on('error', () => {});
      socket.write(word);
      return socket.resume();
    };
    return { proxy, heard, say };
  }

  it('cuts old and new connections until it is healed', async () => {
    const { proxy, heard, say } = await proxiedEcho();
    const old = say('before');
    await once(old, 'data');
    proxy.cut();
    const during = say('during');
    await until(() => old.destroyed && during.destroyed);
    proxy.heal();
    await once(say('after'), 'data');
    expect(heard).toEqual(['before', 'after']);
  });

  it('passes delayed words in order, though their sender has gone', async () => {
    const { proxy, heard, say } = await proxiedEcho();
    proxy.delay(300);
    const socket = say('late');
    // An exchange through another proxy takes longer than the word needs to reach this one.
    await once((await proxiedEcho()).say('one'), 'data');
    proxy.heal();
    socket.end(' and later', () => socket.destroy());
    await until(() => heard.join('') === 'late and later');
  });

  it.each([
    ['blackHole', ['after']],
    ['dropReplies', ['during', 'after']],
  ])('%s leaves a connection open and silent', async (fault, expected) => {
    const { proxy, heard, say } = await proxiedEcho();
    proxy[fault]();
    const during = say('during');
    // Whole exchanges through another proxy take longer than the one word through this one.
    const other = await proxiedEcho();
    for (const word of ['one', 'two']) await once(other.say(word), 'data');
    proxy.heal();
    await once(say('after'), 'data');
    expect(heard).toEqual(expected);
    expect(during).toMatchObject({ bytesRead: 0, readyState: 'open' });
  });
});
