import { fork } from 'node:child_process';
import { once } from 'node:events';
import { distPath } from './folders.ts';

/** The simulator's flags; see docs/simulator.md. */
export interface SimulatorOptions {
  port?: number;
  token?: string;
  /** Tweets a second. Here the default is 0, so that a test decides what is posted. */
  rate?: number;
  seed?: number;
  keepAliveMs?: number;
  replay?: string;
  backfill?: boolean;
  gzip?: boolean;
  cap?: number;
  timeScale?: number;
}

export type SimulatorRefusal =
  | 'unauthorized'
  | 'credits-depleted'
  | 'no-credits'
  | 'forbidden'
  | 'no-rules'
  | 'too-many-connections'
  | 'usage-capped'
  | 'rate-limited'
  | 'provisioning'
  | 'html-503';

export type SimulatorEndpoint = 'stream' | 'rules' | 'search' | 'usage';

export type SimulatorFault =
  // These strike the open connection, once.
  | { kind: 'hang' | 'reset' | 'close' | 'cut-line' }
  | {
      kind: 'disconnect';
      type?: 'OperationalDisconnect' | 'UpstreamOperationalDisconnect';
      host?: 'api.x.com' | 'api.twitter.com';
    }
  | { kind: 'ghost'; durationMs: number }
  // These meet every new request until they are cleared, and leave an open connection alone.
  | { kind: 'hang-before-headers' | 'close-after-200' }
  | { kind: 'refuse'; error: SimulatorRefusal; endpoint?: SimulatorEndpoint };

export interface LedgerTweet {
  id: string;
  postedAt: number;
  /** It was written whole to a stream. A reset may still have kept it from the reader. */
  sent: boolean;
  /** When it was first written: `performance.timeOrigin + performance.now()`. */
  sentAt?: number;
  /** Recent search returns it for a rule that the account had when it was posted. */
  searchable: boolean;
}

export interface ConnectionAttempt {
  at: number;
  /** 0 when no headers were sent. */
  status: number;
  query: Record<string, string>;
  userAgent: string;
  closedAt?: number;
}

export interface SimulatorStats {
  connected: boolean;
  posted: number;
  sent: number;
  /** Tweets billed this month, from the stream and from search. */
  usage: number;
  /** The latest 10,000. */
  connections: ConnectionAttempt[];
  /** Counts refused attempts too: 2 means that a client asked while another socket was open. */
  mostConnections: number;
  /** Requests to add or delete rules, dry runs aside. */
  ruleWrites: number;
  searches: number;
  rules: { id: string; value: string; tag?: string }[];
}

export interface Ledger extends SimulatorStats {
  tweets: LedgerTweet[];
}

export interface LedgerPage {
  tweets: LedgerTweet[];
  next?: number;
}

export interface BurstResult {
  sent: number;
  /** The first and last write, on the clock of `sentAt`. */
  startedAt: number;
  finishedAt: number;
}

export interface Simulator {
  readonly url: string;
  readonly token: string;
  /** Puts rules on the account, as someone else would have: no rule write is counted. */
  addRules(rules: { value: string; tag?: string }[]): Promise<void>;
  setRate(perSecond: number): Promise<void>;
  setUsage(tweets: number): Promise<void>;
  /** Posts now, connected or not, and gives the ids. Past 10,000 or so, use `burst`. */
  post(count: number): Promise<string[]>;
  /** Prepares the lines, waits for a connection, and writes as fast as it reads. */
  burst(count: number): Promise<BurstResult>;
  /** Writes exactly these bytes to the open connection. */
  sendBytes(bytes: Uint8Array | string): Promise<void>;
  sendLines(lines: string[]): Promise<void>;
  /** False when the fault needs an open connection and there is none. */
  fault(fault: SimulatorFault): Promise<boolean>;
  clearFaults(): Promise<void>;
  /** The ledger without its tweets: cheap enough to poll. */
  stats(): Promise<SimulatorStats>;
  ledger(): Promise<Ledger>;
  stop(): Promise<void>;
}

/** Runs the built simulator on loopback. It also ends when this process does. */
export async function startSimulator(options: SimulatorOptions = {}): Promise<Simulator> {
  const { port = 0, rate = 0, token = 'simulator' } = options;
  const program = distPath('simulator');
  const child = fork(program, toFlags({ ...options, port, rate, token }), { execArgv: [] });
  const exited = once(child, 'exit');
  const [{ url }] = (await Promise.race([
    once(child, 'message'),
    exited.then(() => Promise.reject(new Error(`${program} did not start. Is it built?`))),
  ])) as [{ url: string }];
  return {
    ...controlSimulator(url, token),
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

function toFlags(options: SimulatorOptions): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    if (value === undefined || value === false) return [];
    return value === true ? flag : `${flag}=${value}`;
  });
}

/** A client for a simulator that is already running. */
export function controlSimulator(url: string, token: string): Omit<Simulator, 'stop'> {
  async function call<T>(action: string, body: object = {}): Promise<T> {
    const response = await fetch(`${url}/control/${action}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`The simulator refused ${action}: ${await response.text()}`);
    return (await response.json()) as T;
  }
  const sendBytes = (bytes: Uint8Array | string): Promise<void> =>
    call('send', { base64: Buffer.from(bytes).toString('base64') });

  return {
    url,
    token,
    addRules: (rules) => call('rules', { rules }),
    setRate: (perSecond) => call('rate', { perSecond }),
    setUsage: (tweets) => call('usage', { tweets }),
    post: (count) => call('post', { count }),
    burst: (count) => call('burst', { count }),
    sendBytes,
    sendLines: (lines) => sendBytes(lines.map((line) => `${line}\r\n`).join('')),
    fault: (fault) => call('fault', fault),
    clearFaults: () => call('clear'),
    stats: () => call('stats'),
    async ledger() {
      const pages: LedgerTweet[][] = [];
      for (let from: number | undefined = 0; from !== undefined;) {
        const page: LedgerPage = await call('tweets', { from });
        pages.push(page.tweets);
        from = page.next;
      }
      return { ...(await call<SimulatorStats>('stats')), tweets: pages.flat() };
    },
  };
}
