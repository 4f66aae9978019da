import { SECOND } from '@amba/common';

/** The longest wait for one step of sending, such as connecting. */
export const CHANNEL_DEADLINE_MS = 10 * SECOND;

export interface AlertSettings {
  smtpUrl?: string;
  to?: string;
  from?: string;
  webhookUrls: string[];
}
