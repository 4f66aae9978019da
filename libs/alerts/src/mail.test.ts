import { readFileSync } from 'node:fs';
import { listenOnLoopback } from '@amba/servers';
import { selfSigned } from '@amba/testing';
import { SMTPServer } from 'smtp-server';
import { expect, it, onTestFinished } from 'vitest';
import { checkMail, sendMail } from './mail.ts';

/** A server that takes a login with or without TLS, and notes which it was. */
async function mailServer(options = { disabledCommands: ['STARTTLS'] }) {
  const logins = [];
  const smtp = new SMTPServer({
    ...{ allowInsecureAuth: true, authOptional: true, disableReverseLookup: true, closeTimeout: 1 },
    ...options,
    onAuth(_, { secure }, done) {
      logins.push(secure ? 'encrypted' : 'in clear');
      done(null, { user: 'me' });
    },
  });
  smtp.on('error', () => undefined);
  const port = await listenOnLoopback(smtp.server);
  onTestFinished(() => new Promise((done) => smtp.close(done)));
  const settings = (address) => ({ smtpUrl: address.replace('PORT', port), to: 'a@example.org' });
  return { logins, settings };
}

const alert = { subject: 'subject', text: 'text' };

// 0.0.0.0 stands for another host: it is no loopback address, and still reaches the server above.
it.each([
  'smtp://me:secret@0.0.0.0:PORT',
  'smtp://me:secret@0.0.0.0:PORT?opportunisticTLS=true',
  'smtp://me:secret@0.0.0.0:PORT?ignoreTLS=false',
])('%s keeps its password from a server without STARTTLS', async (address) => {
  const { logins, settings } = await mailServer();
  await expect(sendMail(settings(address), alert)).rejects.toThrow('?requireTLS=false');
  await expect(checkMail(settings(address))).rejects.toThrow('the password was not sent');
  expect(logins).toEqual([]);
});

it.each([
  ['smtp://me:secret@127.0.0.1:PORT', ['in clear']],
  ['smtp://me:secret@0.0.0.0:PORT?requireTLS=false', ['in clear']],
  ['smtp://me:secret@0.0.0.0:PORT?ignoreTLS=true', ['in clear']],
  ['smtp://0.0.0.0:PORT', []],
])('%s sends without TLS', async (address, expected) => {
  const { logins, settings } = await mailServer();
  await sendMail(settings(address), alert);
  expect(logins).toEqual(expected);
});

it('logs in after STARTTLS, and not to a server whose certificate it cannot trust', async () => {
  const { key, cert } = selfSigned();
  const { logins, settings } = await mailServer({
    key: readFileSync(key),
    cert: readFileSync(cert),
  });
  const address = 'smtp://me:secret@0.0.0.0:PORT';
  await expect(sendMail(settings(address), alert)).rejects.toThrow('certificate');
  await sendMail(settings(`${address}?tls.rejectUnauthorized=false`), alert);
  expect(logins).toEqual(['encrypted']);
});
