import { UserError } from '@amba/common';
import type { DeadLetter, Entry } from '@amba/ports';
import { Batch, type Mapping } from './batch.ts';

/** So many tweets in a row are more likely a broken module than bad luck. */
export const FAILURES_FOR_OUTAGE = 10;
const MOST_RECALLED = 1000;

export interface GuardPorts {
  lookAhead(afterId: string): Promise<Entry[]>;
  /** Queues dead letters again, and returns the ids of those that it found. */
  replay(letters: DeadLetter[]): Promise<string[]>;
}

/**
 * Tells a module that is broken from one that meets bad tweets. The first is an outage, in which
 * the tweets wait. Only a later tweet that the module can handle shows that it was the second.
 */
export class ModuleGuard {
  private failuresInARow = 0;
  /** The letters that were made since the module last worked. */
  private suspects: DeadLetter[] = [];
  private lookedUntil: string | undefined;
  /** The module works for a tweet of this entry, so failures before it are the tweets' own. */
  private worksAt: string | undefined;

  constructor(
    private readonly mapping: Mapping,
    private readonly ports: GuardPorts,
  ) {}

  /** Rejects during an outage. Call it again with the same entries. */
  async map(entries: Entry[]): Promise<Batch> {
    const batch = await Batch.of(entries, this.mapping);
    const { worked, failures } = batch;
    // Replayed letters are known to be bad, and may well come together.
    const replayed = new Set(entries.map(({ letter }) => letter));
    const fresh = failures.filter(({ id }) => !replayed.has(id)).length;
    const excused = this.worksAt !== undefined && isBefore(entries[0]!.id, this.worksAt);
    if (worked || excused) [this.failuresInARow, this.suspects] = [0, []];
    else if (fresh > 0 && this.failuresInARow + fresh >= FAILURES_FOR_OUTAGE) {
      return this.hold(entries, failures.at(-1)!);
    }
    this.lookedUntil = undefined;
    this.failuresInARow += fresh;
    this.suspects = [...this.suspects, ...failures].slice(-MOST_RECALLED);
    return batch;
  }

  private async hold(entries: Entry[], { reason }: DeadLetter): Promise<Batch> {
    const { format } = this.mapping;
    const later = await this.ports.lookAhead(this.lookedUntil ?? entries.at(-1)!.id);
    const { worked } = await Batch.of(later, this.mapping);
    this.lookedUntil = later.at(-1)?.id ?? this.lookedUntil;
    // The next process reads the file anew, and remembers nothing of these trials.
    await format.close?.();
    if (worked) {
      this.worksAt = this.lookedUntil;
      return this.map(entries);
    }
    // They were victims of the outage too, so they wait with the rest.
    const queued = new Set(await this.ports.replay(this.suspects));
    this.suspects = this.suspects.filter(({ id }) => !queued.has(id));
    throw new UserError(`its module fails on every tweet. The latest: ${reason}`);
  }
}

function isBefore(id: string, other: string): boolean {
  return id.localeCompare(other, 'en', { numeric: true }) <= 0;
}
