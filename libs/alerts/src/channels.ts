import type { Alert } from '@amba/health';
import { sendMail } from './mail.ts';
import type { AlertSettings } from './settings.ts';
import { sendToWebhook } from './webhook.ts';

/** Webhooks are named by their place in the list, so a corrected address gets what waited for it. */
export type Channel = 'mail' | `webhook ${number}`;

export function channelsOf({ smtpUrl, webhookUrls }: AlertSettings): Channel[] {
  const webhooks = webhookUrls.map((_, index): Channel => `webhook ${index + 1}`);
  return smtpUrl ? ['mail', ...webhooks] : webhooks;
}

/** Resolves once the server has taken the alert. */
export function send(settings: AlertSettings, channel: Channel, alert: Alert): Promise<void> {
  if (channel === 'mail') return sendMail(settings, alert);
  const address = settings.webhookUrls.find((_, index) => channel === `webhook ${index + 1}`);
  return sendToWebhook(address!, alert);
}
