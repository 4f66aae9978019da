import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { ComplianceFault } from '../../../apps/simulator/src/compliance.ts';
import type { SimulatorFault } from '../../../apps/simulator/src/faults.ts';
import type { Flags } from '../../../apps/simulator/src/main.ts';
import type { Stats } from '../../../apps/simulator/src/simulation.ts';
import type { BurstResult } from '../../../apps/simulator/src/stream.ts';
import type { LedgerPage, LedgerTweet } from '../../../apps/simulator/src/timeline.ts';
import { distPath } from './folders.ts';

export type { SimulatorRefusal } from '../../../apps/simulator/src/replies.ts';
export type { LedgerTweet, SimulatorFault };
export type SimulatorOptions = Partial<Flags>;
export type Simulator = SimulatorClient & { stop: () => Promise<void> };

/** Controls a running simulator. docs/simulator.md describes each action. */
export class SimulatorClient {
  constructor(
    readonly url: string,
    readonly token: string,
  ) {}

  addRules = (rules: { value: string; tag?: string }[]): Promise<void> =>
    this.call('rules', { rules });
  setRate = (perSecond: number): Promise<void> => this.call('rate', { perSecond });
  setUsage = (tweets: number): Promise<void> => this.call('usage', { tweets });
  post = (count: number): Promise<string[]> => this.call('post', { count });
  burst = (count: number): Promise<BurstResult> => this.call('burst', { count });
  sendBytes = (bytes: Uint8Array | string): Promise<void> =>
    this.call('send', { base64: Buffer.from(bytes).toString('base64') });
  sendLines = (lines: string[]): Promise<void> =>
    this.sendBytes(lines.map((line) => `${line}\r\n`).join(''));
  /** False when the fault needs an open connection and there is none. */
  fault = (fault: SimulatorFault): Promise<boolean> => this.call('fault', fault);
  deleteTweets = (ids: string[], reason?: string): Promise<void> =>
    this.call('delete', { ids, reason });
  complianceFault = (kind: ComplianceFault): Promise<void> =>
    this.call('compliance-fault', { kind });
  clearFaults = (): Promise<void> => this.call('clear');
  /** The ledger without its tweets: cheap enough to poll. */
  stats = (): Promise<Stats> => this.call('stats');

  /** Leaves out the first `skip` tweets. */
  async ledger(skip = 0): Promise<Stats & { tweets: LedgerTweet[] }> {
    const tweets: LedgerTweet[] = [];
    for (let from: number | undefined = skip; from !== undefined;) {
      const page: LedgerPage = await this.call('tweets', { from });
      tweets.push(...page.tweets);
      from = page.next;
    }
    return { ...(await this.stats()), tweets };
  }

  private async call<T>(action: string, body: object = {}): Promise<T> {
    const response = await fetch(`${this.url}/control/${action}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${this.token}` },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`The simulator refused ${action}: ${await response.text()}`);
    return (await response.json()) as T;
  }
}

/** Runs the built simulator, at a rate of 0 unless told. It also ends when this process does. */
export async function startSimulator(options: SimulatorOptions = {}): Promise<Simulator> {
  const { rate = 0, token = 'simulator' } = options;
  const program = distPath('simulator');
  const child = fork(program, toFlags({ ...options, rate, token }), { execArgv: [] });
  const exited = once(child, 'exit');
  const [{ url }] = (await Promise.race([
    once(child, 'message'),
    exited.then(() => Promise.reject(new Error(`${program} did not start. Is it built?`))),
  ])) as [{ url: string }];
  const stop = async (): Promise<void> => {
    child.kill('SIGKILL');
    await exited;
  };
  return Object.assign(new SimulatorClient(url, token), { stop });
}

function toFlags(options: SimulatorOptions): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    if (value === undefined || value === false) return [];
    return value === true ? flag : `${flag}=${value}`;
  });
}
