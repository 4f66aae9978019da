import { describeError } from '@amba/common';
import type { Overflow } from '@amba/dead-letters';
import type { FormatWatcher } from '@amba/formats';
import { addDeadLetter, lookAhead, replayDeadLetters, type Connection } from '@amba/redis';
import { recurring, type CommonPorts } from '@amba/worker';
import type { GuardPorts } from './module-guard.ts';

export const CANNOT_MOVE_LETTERS = 'cannot move dead letters to files; they stay in Redis';

/** What an output does with dead letters, besides making them in a batch. */
export interface LetterKeeping extends GuardPorts, Required<Pick<FormatWatcher, 'onLateFailure'>> {
  /** Brings Redis back within its bound. Never rejects, since the output need not wait for it. */
  makeRoom(onStep: () => void): Promise<void>;
}

export function letterKeeping(
  output: string,
  redis: Connection,
  overflow: Overflow,
  { log, now }: CommonPorts,
): LetterKeeping {
  const warn = recurring(log, CANNOT_MOVE_LETTERS);
  return {
    lookAhead: (afterId) => lookAhead(redis, afterId),
    replay: (letters) => replayDeadLetters(redis, letters),
    makeRoom: (onStep) => overflow.move(onStep).catch((error) => warn(describeError(error))),
    onLateFailure({ tweetId, reason: cause, line }) {
      const receivedAt = now();
      const id = `${receivedAt}-0.${tweetId}.${output}`;
      const reason = `tweet ${tweetId}, whose record may be written: the transformer failed: ${cause}`;
      addDeadLetter(redis, { id, reason: reason.slice(0, 1000), receivedAt, output, line }).catch(
        () => log.warn({ output, tweetId, cause }, 'the module failed after a call'),
      );
    },
  };
}
