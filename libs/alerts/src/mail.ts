import { hostname } from 'node:os';
import { isLoopback } from '@amba/common';
import type { Alert } from '@amba/health';
import type { Transporter } from 'nodemailer';
import { CHANNEL_DEADLINE_MS, type AlertSettings } from './settings.ts';

const NO_TLS =
  'the password was not sent, because the mail server set up no encryption. Use smtps://, or ' +
  'allow a password in clear with ?requireTLS=false at the end of SMTP_URL';

export async function sendMail(settings: AlertSettings, { subject, text }: Alert): Promise<void> {
  // Many servers take mail only from an address that they know, and the recipient's is the best guess.
  const from = settings.from ?? settings.to?.split(',')[0];
  const body = `${text}\nSent by the monitor on ${hostname()}.\n`;
  await withMailer(settings, (mailer) =>
    mailer.sendMail({ from, to: settings.to, subject, text: body }),
  );
}

/** Connects and logs in to the mail server, and sends nothing. */
export function checkMail(settings: AlertSettings): Promise<void> {
  return withMailer(settings, (mailer) => mailer.verify());
}

async function withMailer(
  { smtpUrl }: AlertSettings,
  use: (mailer: Transporter) => Promise<unknown>,
): Promise<void> {
  const { createTransport } = await import('nodemailer');
  const url = new URL(smtpUrl ?? '');
  const options = url.searchParams;
  for (const limit of ['connectionTimeout', 'greetingTimeout', 'socketTimeout', 'dnsTimeout']) {
    if (!options.has(limit)) options.set(limit, String(CHANNEL_DEADLINE_MS));
  }
  // By itself, nodemailer logs in without TLS when the server offers no STARTTLS.
  const chosen = options.get('requireTLS') || options.get('ignoreTLS') === 'true';
  const guarded = (url.username || url.password) && !isLoopback(url.hostname) && !chosen;
  if (guarded) options.set('requireTLS', 'true');
  await use(createTransport(url.href)).catch((error: NodeJS.ErrnoException) => {
    throw guarded && error.code === 'ETLS' ? new Error(NO_TLS, { cause: error }) : error;
  });
}
