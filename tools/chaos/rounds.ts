import { setMaxListeners } from 'node:events';
import { SECOND, sleep } from '@amba/common';
import type { Status } from '@amba/health';
import { FAULTS, type FaultName } from './faults/index.ts';
import type { Member } from './member.ts';
import { Recovery } from './recovery.ts';
import type { Rig } from './rig.ts';
import { Dice, mustTakeTurns, type Round, type Strike } from './schedule.ts';
import type { Aim } from './traffic.ts';
import type { Interval } from './verdict.ts';

/** The other faults of the round may keep every batch away. An aimed fault then strikes blindly. */
const AIM_LIMIT_MS = 6 * SECOND;

/** A fault that found something to strike. */
export interface Struck extends Interval {
  name: FaultName;
  /** The step at which it caught a batch. */
  caught?: Aim;
}

export interface Played extends Interval {
  struck: Struck[];
  /** From the end of the last fault. Absent if there was no recovery. */
  recoveryMs?: number;
}

/** Plays one round after another on a rig, and keeps the record of them. */
export class Rounds {
  readonly played: Played[] = [];
  /** Why workers ended that nobody had killed. */
  readonly crashes = new Set<string>();
  /** The blameless faults for which a worker was restarted. */
  readonly blamed: FaultName[] = [];
  readonly recovery: Recovery;
  private readonly leftToDo: (() => Promise<void>)[] = [];

  constructor(
    private readonly rig: Rig,
    private readonly signal: AbortSignal,
  ) {
    setMaxListeners(0, signal);
    this.recovery = new Recovery(rig, signal);
  }

  get faults(): number {
    return this.played.flatMap(({ struck }) => struck).length;
  }

  async play(round: Round): Promise<Played> {
    const played: Played = { fromAt: Date.now(), untilAt: Infinity, struck: [] };
    this.played.push(played);
    const workersBefore = this.workers();
    const turns: Promise<void>[] = [];
    for (const strike of round) {
      const earlier = turns.filter((_, at) => mustTakeTurns(round[at]!, strike));
      const turn = Promise.all([...earlier, sleep(strike.afterMs, this.signal)]);
      turns.push(turn.then(() => this.aimAndStrike(strike, played)));
    }
    // All are waited for first, so that none starts a server after the rig has stopped.
    await Promise.allSettled(turns);
    await Promise.all(turns);

    const overAt = Date.now();
    this.noteCrashes(await this.recovery.recover());
    played.untilAt = Date.now();
    played.recoveryMs = played.untilAt - overAt;
    const names = played.struck.map(({ name }) => name);
    const blameless = names.every((name) => FAULTS[name].blameless);
    if (blameless && this.workers() !== workersBefore) this.blamed.push(...names);
    for (const step of this.leftToDo.splice(0)) await step();
    return played;
  }

  private async aimAndStrike(strike: Strike, played: Played): Promise<void> {
    const { x, traffic } = this.rig;
    if (this.signal.aborted) return;
    if (!strike.aim) return this.strike(strike, played);
    // X refuses to post while its rules are deleted.
    await x.post(strike.aim.burst).catch(() => undefined);
    return traffic.at(strike.aim, AIM_LIMIT_MS, (parser) => this.strike(strike, played, parser));
  }

  /** Nothing is awaited before the blow, so it falls while the proxy still holds the message. */
  private async strike(strike: Strike, played: Played, parser?: Member): Promise<void> {
    const { rig, signal } = this;
    const { name, aim, holdMs } = strike;
    const { pick } = new Dice(strike.seed);
    const fromAt = Date.now();
    const outcome = await FAULTS[name].strike({
      rig,
      parser: parser ?? pick(rig.members('parser')),
      hold: (longerMs = 0) => sleep(holdMs + longerMs, signal),
      pick,
      afterwards: (step) => this.leftToDo.push(step),
    });
    if (outcome === false) return;
    played.struck.push({ name, fromAt, untilAt: Date.now(), caught: parser && aim });
  }

  private workers(): string {
    return [...this.rig.crew].map(({ workerPid }) => workerPid).join();
  }

  private noteCrashes({ restarts }: Status): void {
    for (const { id, kind, reason } of restarts) {
      if (kind === 'crash' && !reason.includes('SIGKILL')) this.crashes.add(`${id}: ${reason}`);
    }
  }
}
