import type { AccountRule } from '@amba/rules';
import type { ServerResponse } from 'node:http';
import { Account } from './account.ts';
import { Compliance, type ComplianceStats } from './compliance.ts';
import type { StandingFaults } from './faults.ts';
import type { Spelling } from './fields.ts';
import { Stream, type StreamOptions } from './stream.ts';
import { Timeline } from './timeline.ts';
import { Usage } from './usage.ts';

export interface Options extends StreamOptions {
  readonly token: string;
  readonly seed: number;
  readonly cap: number;
  readonly timeScale: number;
  readonly searchSpelling?: Spelling;
}

interface ConnectionAttempt {
  at: number;
  /** 0 when no headers were sent. */
  status: number;
  query: Record<string, string>;
  userAgent: string;
  closedAt?: number;
}

export interface Stats {
  connected: boolean;
  posted: number;
  sent: number;
  /** Tweets billed this month, from the stream and from search. */
  usage: number;
  connections: ConnectionAttempt[];
  /** Counts refused attempts too: 2 means that a client asked while another socket was open. */
  mostConnections: number;
  /** Requests to add or delete rules, dry runs aside. */
  ruleWrites: number;
  searches: number;
  /** The parameters of the latest searches. */
  searched: unknown[];
  rules: AccountRule[];
  compliance: ComplianceStats;
}

const MAX_ATTEMPTS_KEPT = 10_000;

/** All the state of the simulated X. */
export class Simulation {
  readonly account = new Account();
  readonly timeline: Timeline;
  readonly usage: Usage;
  readonly stream: Stream;
  readonly compliance: Compliance;
  readonly faults: StandingFaults = new Map();
  searches = 0;
  searched: unknown[] = [];
  private readonly attempts: ConnectionAttempt[] = [];
  private openConnections = 0;
  private mostConnections = 0;

  constructor(readonly options: Options) {
    this.timeline = new Timeline(options.seed);
    this.usage = new Usage(options.cap);
    this.compliance = new Compliance(options.timeScale);
    this.stream = new Stream(options, this.account, this.timeline, this.usage);
  }

  recordAttempt(query: Record<string, string>, response: ServerResponse): ConnectionAttempt {
    const userAgent = response.req.headers['user-agent'] ?? '';
    const attempt: ConnectionAttempt = { at: Date.now(), status: 0, query, userAgent };
    if (this.attempts.push(attempt) > MAX_ATTEMPTS_KEPT) this.attempts.shift();
    this.mostConnections = Math.max(this.mostConnections, ++this.openConnections);
    response.once('close', () => {
      this.openConnections--;
      attempt.closedAt = Date.now();
    });
    return attempt;
  }

  stats(): Stats {
    return {
      connected: this.stream.subscriber?.flowing ?? false,
      posted: this.timeline.posted,
      sent: this.timeline.sent,
      usage: this.usage.thisMonth,
      connections: this.attempts,
      mostConnections: this.mostConnections,
      ruleWrites: this.account.writes,
      searches: this.searches,
      searched: this.searched,
      rules: this.account.listed,
      compliance: this.compliance.stats,
    };
  }
}
