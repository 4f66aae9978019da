import { EventEmitter } from 'node:events';
import { COLLECTION } from '@amba/ports';
import type { Tap } from '@amba/testing';
import type { Member } from './member.ts';
import { TOPIC, type OutputName } from './settings.ts';

/** The steps of a batch. At each but `writing`, a message is on its way and has not yet arrived. */
export const MOMENTS = {
  redis: ['taking', 'claiming', 'claimed', 'writing', 'acknowledging', 'acknowledged'],
  kafka: ['sending', 'stored'],
} as const;
export type Moment = (typeof MOMENTS)[keyof typeof MOMENTS][number];

export interface Aim {
  output: OutputName;
  moment: Moment;
}

/** About how long a parser needs from Redis's last answer until it is at the disk. */
const WRITING_AFTER_MS = 2;
const TWEET = '"matching_rules"';

/** Follows the batches in the bytes that pass the proxies, so that a fault can be aimed at one. */
export class Traffic {
  /** The fetcher that last handed in a tweet. */
  activeFetcher?: Member;
  /** How many events were sent to Kafka that had been sent to it before. */
  resent = 0;
  private readonly sent = new Set<string>();
  private readonly moments = new EventEmitter().setMaxListeners(0);
  private lastToClaimForKafka?: Member;

  /** Calls back at that moment, with the parser whose batch it is, or with none at the limit. */
  at<T>(aim: Aim, limitMs: number, act: (parser?: Member) => Promise<T>): Promise<T> {
    const name = `${aim.output} ${aim.moment}`;
    return new Promise((resolve) => {
      const fire = (parser?: Member): void => {
        clearTimeout(timer);
        this.moments.off(name, fire);
        resolve(act(parser));
      };
      const timer = setTimeout(fire, limitMs);
      this.moments.on(name, fire);
    });
  }

  tapRedis(member: Member): Tap {
    if (member.role === 'parser') return this.followBatches(member);
    return (chunk, direction) => {
      const handsIn = member.role === 'fetcher' && direction === 'request' && chunk.includes(TWEET);
      if (handsIn) this.activeFetcher = member;
    };
  }

  tapKafka(): Tap {
    let producing = false;
    return (chunk, direction) => {
      if (direction === 'reply') {
        if (producing) this.moments.emit('kafka stored', this.lastToClaimForKafka);
        producing = false;
        return;
      }
      const events = [...chunk.toString('latin1').matchAll(/"subj_id":"\d+"/g)];
      // A copy, since a slice of the chunk's text would keep all of it in memory.
      for (const id of events.map(([match]) => Buffer.from(match).toString())) {
        if (this.sent.has(id)) this.resent += 1;
        else this.sent.add(id);
      }
      if (events.length === 0 || !chunk.includes(TOPIC)) return;
      producing = true;
      this.moments.emit('kafka sending', this.lastToClaimForKafka);
    };
  }

  /** A parser has one connection for each output, and asks one thing at a time on it. */
  private followBatches(parser: Member): Tap {
    let output: string | undefined;
    let last: Moment | undefined;
    return (chunk, direction) => {
      output ??= /^GROUP\r\n\$\d+\r\n(\S+)/m.exec(chunk.toString('latin1', 0, 100))?.[1];
      const moment = output && nextMoment(last, chunk, direction);
      if (!moment) return;
      last = moment;
      if (output === 'kafka' && moment === 'claimed') this.lastToClaimForKafka = parser;
      const writing = `${output} writing`;
      const writesNext = moment === (output === COLLECTION ? 'taking' : 'claimed');
      if (writesNext && this.moments.listenerCount(writing) > 0) {
        setTimeout(() => this.moments.emit(writing, parser), WRITING_AFTER_MS);
      }
      this.moments.emit(`${output} ${moment}`, parser);
    };
  }
}

function nextMoment(
  last: Moment | undefined,
  chunk: Buffer,
  direction: 'request' | 'reply',
): Moment | undefined {
  if (direction === 'request') {
    if (chunk.includes('"sizes":')) return 'acknowledging';
    return last === 'taking' && chunk.includes('EVAL') ? 'claiming' : undefined;
  }
  if (last === 'claiming') return 'claimed';
  if (last === 'acknowledging') return 'acknowledged';
  return last !== 'taking' && chunk.includes(TWEET) ? 'taking' : undefined;
}
