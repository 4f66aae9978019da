import { hostname } from 'node:os';
import { SECOND } from '@amba/common';
import type { Transporter } from 'nodemailer';
import type { Alert } from '@amba/health';

export type Channel = 'mail' | 'webhook';
export type AlertSettings = Partial<Record<'smtpUrl' | 'to' | 'from' | 'webhookUrl', string>>;

export const CHANNEL_DEADLINE_MS = 10 * SECOND;

export function channelsOf({ smtpUrl, webhookUrl }: AlertSettings): Channel[] {
  return [...(smtpUrl ? ['mail' as const] : []), ...(webhookUrl ? ['webhook' as const] : [])];
}

/** Resolves once the server has taken the alert. */
export async function send(settings: AlertSettings, channel: Channel, alert: Alert): Promise<void> {
  const { subject, text } = alert;
  if (channel === 'mail') {
    // Many servers take mail only from an address that they know, and the recipient's is the best guess.
    const from = settings.from ?? settings.to?.split(',')[0];
    const body = `${text}\nSent by the monitor on ${hostname()}.\n`;
    await (await mailer(settings)).sendMail({ from, to: settings.to, subject, text: body });
    return;
  }
  // Chat services show `text`, and read <…> in it as markup.
  const shown = `${subject}\n\n${text}`.replaceAll('<', '‹').replaceAll('>', '›');
  await request(settings.webhookUrl ?? '', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ ...alert, text: shown }),
  });
}

/** Connects and logs in to the mail server, and sends nothing. */
export async function checkMail(settings: AlertSettings): Promise<void> {
  await (await mailer(settings)).verify();
}

export async function ping(url: string): Promise<void> {
  await request(url, {});
}

async function mailer({ smtpUrl }: AlertSettings): Promise<Transporter> {
  const { createTransport } = await import('nodemailer');
  const url = new URL(smtpUrl ?? '');
  for (const limit of ['connectionTimeout', 'greetingTimeout', 'socketTimeout', 'dnsTimeout']) {
    if (!url.searchParams.has(limit)) url.searchParams.set(limit, String(CHANNEL_DEADLINE_MS));
  }
  return createTransport(url.href);
}

async function request(address: string, init: RequestInit): Promise<void> {
  const url = new URL(address);
  const headers = new Headers(init.headers);
  // fetch refuses a URL with credentials in it, and would quote them in its error.
  if (url.username) {
    const login = decodeURIComponent(`${url.username}:${url.password}`);
    headers.set('authorization', `Basic ${Buffer.from(login).toString('base64')}`);
    url.username = url.password = '';
  }
  const signal = AbortSignal.timeout(CHANNEL_DEADLINE_MS);
  const response = await fetch(url, { ...init, headers, signal });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`${url.host} answered with HTTP ${response.status}`);
}
