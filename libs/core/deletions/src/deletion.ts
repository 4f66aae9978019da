/** X's reasons for which a tweet must go, because the public can no longer see it. */
export const REMOVING = ['deleted', 'bounced', 'protected', 'suspended', 'deactivated'] as const;

/** Only the tweet's place must go. */
export const SCRUB_GEO = 'scrub_geo';

/** Our own reason, for a retweet of a tweet that must go. It is nothing but a copy. */
export const RETWEET = 'retweet';

export type Reason = (typeof REMOVING)[number] | typeof SCRUB_GEO | typeof RETWEET;

export interface Deletion {
  readonly id: string;
  readonly reason: Reason;
  /** X does not always say. */
  readonly deletedAt?: number;
}

/** Nothing for a tweet that may stay as it is. */
export type ReasonOf = (id: string) => Reason | undefined;

export const removes = (reason: Reason | undefined): boolean => !!reason && reason !== SCRUB_GEO;

/** Whether the tweet can become public again. */
export const isReversible = (reason: Reason | undefined): boolean =>
  reason === 'protected' || reason === 'suspended' || reason === 'deactivated';
