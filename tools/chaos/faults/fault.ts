import type { TestProxy } from '@amba/testing';
import type { Member } from '../member.ts';
import type { Rig } from '../rig.ts';
import type { Moment } from '../traffic.ts';

export const NEEDS = ['x', 'redis', 'kafka', 'fetcher', 'monitor', 'crew', 'clock', 'log'] as const;

/** Longer than `monitor.stallAfter`: a worker that is silent for this long loses its work to another. */
export const PAST_A_STALL_MS = 5000;

/** What a fault is given to strike with. */
export interface Scene {
  rig: Rig;
  /** The parser whose batch the fault has caught, or else any. */
  parser: Member;
  /** Waits for as long as the schedule has this fault last, and `longerMs` more. */
  hold: (longerMs?: number) => Promise<void>;
  pick: <T>(choices: readonly T[]) => T;
  /** Leaves something to be done once the collector has recovered from the round. */
  afterwards: (step: () => Promise<void>) => void;
}

export interface Fault {
  /** A fault waits for the earlier ones of its round that need one of the same things. */
  needs: readonly (typeof NEEDS)[number][];
  /** How often it comes in one deck of the schedule. */
  times: number;
  /** It waits for a batch to be at one of these steps. */
  aims?: readonly Moment[];
  /** No worker is at fault, so none may be restarted in a round that has only such faults. */
  blameless?: boolean;
  /** Resolves when the fault is over; with false if there was nothing to strike. */
  strike(scene: Scene): Promise<boolean | void>;
}

export type Breakage = 'cut' | 'blackHole' | 'dropReplies' | { delayMs: number };

export async function breakLinks(
  links: TestProxy[],
  how: Breakage,
  during: () => Promise<unknown>,
): Promise<void> {
  for (const link of links) {
    if (typeof how === 'string') link[how]();
    else link.delay(how.delayMs);
  }
  await during();
  for (const link of links) link.heal();
}

export function redisLinks({ crew }: Rig): TestProxy[] {
  return [...crew].map(({ toRedis }) => toRedis);
}
