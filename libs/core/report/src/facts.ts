import type { Reason } from '@amba/deletions';
import type { Gap } from '@amba/gaps';
import type { Origin } from '@amba/ports';
import type { Span } from './spans.ts';

/** Tweets that have their day, origin, kind and rules in common. */
export interface TweetGroup {
  readonly origin: Origin;
  readonly kind: string;
  /** They come from the simulator. */
  readonly synthetic: boolean;
  /** Each is empty if unknown. */
  readonly matches: readonly (readonly [ruleId: string, tag: string])[];
  readonly count: number;
  /** When the first and the last were posted, or 0 if that is unknown. */
  readonly firstAt: number;
  readonly lastAt: number;
}

/** One time in which a rule was in force. It has no end if it still was when last seen. */
export interface RuleTime {
  readonly id: string;
  readonly tag: string;
  readonly value: string;
  readonly startAt: number;
  readonly endAt: number | null;
}

/** What a collection knows. Only `tweets` is narrowed to the time that was asked for. */
export interface Facts {
  readonly tweets: Iterable<TweetGroup>;
  /** Oldest first. */
  readonly rules: readonly RuleTime[];
  /** One for each lifetime of Redis, with its gaps still in it. */
  readonly coverage: readonly Span[];
  readonly gaps: readonly Gap[];
  readonly deletions: readonly { reason: Reason; tweets: number; lastNoticedAt: number }[];
  /** The last finished check for deletions, and whether it took in imported tweets. */
  readonly lastCheck: { startedAt: number; imported: boolean } | null;
  /** What the retention has removed. */
  readonly expired: { tweets: number; lastReceivedAt: number } | null;
  readonly versions: readonly { version: string; firstUsedAt: number }[];
}
