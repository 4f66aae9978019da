import type { ConnectionAttempt, SimulatorStats } from '@amba/testing';
import type { ServerResponse } from 'node:http';
import { Account } from './account.ts';
import { Faults } from './faults.ts';
import { searchPage } from './render.ts';
import { refuse } from './replies.ts';
import { search } from './search.ts';
import { Stream, type StreamOptions } from './stream.ts';
import { Timeline } from './timeline.ts';
import { Usage } from './usage.ts';

export interface Options extends StreamOptions {
  readonly token: string;
  readonly seed: number;
  readonly cap: number;
  readonly timeScale: number;
}

const MAX_ATTEMPTS_KEPT = 10_000;

/** All the state of the simulated X. */
export class Simulation {
  readonly account = new Account();
  readonly timeline: Timeline;
  readonly usage: Usage;
  readonly stream: Stream;
  readonly faults: Faults;
  private readonly attempts: ConnectionAttempt[] = [];
  private openConnections = 0;
  private mostConnections = 0;
  private searches = 0;

  constructor(readonly options: Options) {
    this.timeline = new Timeline(options.seed);
    this.usage = new Usage(options.cap);
    this.stream = new Stream(options, this.account, this.timeline, this.usage);
    this.faults = new Faults(this.stream);
  }

  search(query: unknown): string {
    const now = Date.now();
    this.searches++;
    if (this.usage.isCapped(now)) refuse('usage-capped');
    const { found, nextToken } = search(this.timeline, query, now, this.options.timeScale);
    this.usage.add(found.length, now);
    return searchPage(found, nextToken);
  }

  recordAttempt(query: Record<string, string>, response: ServerResponse): ConnectionAttempt {
    const attempt: ConnectionAttempt = {
      at: Date.now(),
      status: 0,
      query,
      userAgent: response.req.headers['user-agent'] ?? '',
    };
    if (this.attempts.push(attempt) > MAX_ATTEMPTS_KEPT) this.attempts.shift();
    this.mostConnections = Math.max(this.mostConnections, ++this.openConnections);
    response.once('close', () => {
      this.openConnections--;
      attempt.closedAt = Date.now();
    });
    return attempt;
  }

  stats(): SimulatorStats {
    return {
      connected: this.stream.connection?.flowing ?? false,
      posted: this.timeline.posted,
      sent: this.timeline.sent,
      usage: this.usage.thisMonth(Date.now()),
      connections: this.attempts,
      mostConnections: this.mostConnections,
      ruleWrites: this.account.writes,
      searches: this.searches,
      rules: this.account.listed,
    };
  }
}
