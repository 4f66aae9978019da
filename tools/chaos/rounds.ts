import { sleep } from '@amba/common';
import type { Status, WorkerStatus } from '@amba/health';
import { FAULTS, type Fault, type FaultName, type Interruption } from './faults.ts';
import { recover } from './recovery.ts';
import type { Rig } from './rig.ts';
import type { Round, Strike } from './schedule.ts';
import type { Exposure } from './verdict.ts';

export interface Played {
  /** The faults that found something to strike. */
  struck: FaultName[];
  /** From the end of the last of them. */
  recoveryMs: number;
}

/** Plays one round after another on a rig, and keeps the record of them. */
export class Rounds {
  readonly played: Played[] = [];
  readonly exposures: Exposure[] = [];
  /** Every restart that the status has shown, by worker and time. */
  readonly restarts = new Map<string, Status['restarts'][number]>();
  private workers: WorkerStatus[] = [];
  private calmSince = Date.now();

  constructor(
    private readonly rig: Rig,
    private readonly signal: AbortSignal,
  ) {}

  get faults(): number {
    return this.played.flatMap(({ struck }) => struck).length;
  }

  async awaitRecovery(doomed = new Set<number>()): Promise<void> {
    const { workers, restarts } = await recover(this.rig, doomed, this.signal);
    const crew = [...this.rig.crew];
    // In the order of hiring, so that a seed picks the same victims whatever their ids.
    this.workers = crew.map(({ id }) => workers.find((worker) => worker.id === id)!);
    for (const restart of restarts) this.restarts.set(`${restart.id} ${restart.at}`, restart);
  }

  async play(round: Round): Promise<Played> {
    const doomed = new Set<number>();
    const struck = (await Promise.all(round.map((strike) => this.strike(strike, doomed)))).flat();
    const overAt = Date.now();
    const exposure = { fromAt: this.calmSince, untilAt: Infinity, batches: this.batchesAt(struck) };
    this.exposures.push(exposure);
    await this.awaitRecovery(doomed);
    // All that was received before this round's end has now been delivered, and cannot be caught again.
    this.calmSince = overAt;
    exposure.untilAt = Date.now();
    const played = { struck, recoveryMs: Date.now() - overAt };
    if (struck.length > 0) this.played.push(played);
    return played;
  }

  private async strike(strike: Strike, doomed: Set<number>): Promise<FaultName[]> {
    const { rig, workers, signal } = this;
    await sleep(strike.afterMs, signal);
    const outcome = await FAULTS[strike.name].strike({
      rig,
      workers,
      doomed,
      hold: () => sleep(strike.holdMs, signal),
      pick: (choices) => choices[Math.floor(strike.choice * choices.length)]!,
    });
    return outcome === false ? [] : [strike.name];
  }

  private batchesAt(struck: FaultName[]): Exposure['batches'] {
    const count = (kind: Interruption): number =>
      struck.filter((name) => (FAULTS[name] as Fault).interrupts === kind).length;
    const parsers = this.workers.filter(({ role }) => role === 'parser').length;
    const files = count('one parser') + parsers * count('every parser');
    return { files, Kafka: files + parsers * count('every parser, to Kafka') };
  }
}
