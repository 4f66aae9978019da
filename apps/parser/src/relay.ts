import { randomUUID } from 'node:crypto';
import { SECOND } from '@amba/common';
import type { Format, FormatWatcher } from '@amba/formats';
import type { Activity, OutputReport } from '@amba/health';
import type { Entry, Intent, Output, OutputContext } from '@amba/ports';
import { RedisError, type OutputQueue } from '@amba/redis';
import { recurring, type CommonPorts, type Loop } from '@amba/worker';
import { Batch } from './batch.ts';
import type { LetterKeeping } from './letter-keeping.ts';
import { ModuleGuard } from './module-guard.ts';
import type { OutputKeeper } from './output-keeper.ts';
import type { TagFilter } from './tag-filter.ts';

export const BLOCK_MS = SECOND;
const LONGEST_RETRY_MS = 2 * SECOND;

interface RelaySettings {
  readonly upkeepEveryMs: number;
  /** A parser that has been silent for this long loses its entries to the others. */
  readonly goneAfterMs: number;
  readonly longestStepMs: number;
}

interface RelayPorts extends CommonPorts {
  readonly queue: Pick<OutputQueue, keyof OutputQueue>;
  readonly letters: LetterKeeping;
  readonly loadFormat: (watcher: FormatWatcher) => Promise<Format>;
  readonly openOutput: (context: Pick<OutputContext, 'header' | 'onRequest'>) => Promise<Output>;
  readonly keeper: Pick<OutputKeeper, 'declare' | 'repeatWindow'>;
  readonly tags: Pick<TagFilter, 'accepts' | 'refresh'>;
  readonly loop: Pick<Loop, 'expect' | 'sleep'>;
  readonly signal: AbortSignal;
}

/** Moves entries to one output: take, map, claim, write, and acknowledge last. */
export class Relay {
  busy = false;
  private readonly state: OutputReport;
  private readonly warn: (cause: string) => void;
  private readonly warnHeld: (cause: string) => void;
  private joined = false;
  private answerDueAt = 0;
  private upkeepAt = 0;
  private takeOverAt = 0;

  constructor(
    readonly name: string,
    private readonly settings: RelaySettings,
    private readonly ports: RelayPorts,
  ) {
    this.state = { progressAt: ports.now() };
    this.warn = recurring(ports.log, 'cannot deliver; trying again');
    this.warnHeld = recurring(ports.log, 'a batch waits for a silent parser that holds its file');
  }

  /** Waiting for an answer that is not yet overdue counts as progress. */
  get report(): OutputReport {
    const waitedUntil = Math.min(this.ports.now(), this.answerDueAt);
    return { ...this.state, progressAt: Math.max(this.state.progressAt, waitedUntil) };
  }

  /** A stop ends the wait for entries. A batch in hand is finished, if the output is up. */
  async run(): Promise<void> {
    const { loadFormat, openOutput, signal } = this.ports;
    try {
      const watcher: FormatWatcher = {
        onWait: this.noteProgress,
        onEnding: (reason) => this.noteFailure(`its module was ended, because ${reason}`),
        onLateFailure: this.ports.letters.onLateFailure,
      };
      const format = await this.retry(() => loadFormat(watcher));
      const output = await openOutput({
        header: format.header,
        onRequest: (limitMs) => this.expectAnswer(limitMs),
      });
      await this.relay(format, output).finally(() => output.close());
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  private async relay(format: Format, output: Output): Promise<void> {
    const mapping = { name: this.name, tags: this.ports.tags, format };
    const guard = format.close && new ModuleGuard(mapping, this.ports.letters);
    const map = async (entries: Entry[]): Promise<Batch | undefined> => {
      if (entries.length === 0) return undefined;
      return guard ? this.retry(() => guard.map(entries)) : Batch.of(entries, mapping);
    };
    while (!this.ports.signal.aborted) {
      let batch = await map(await this.retry(() => this.take(output)));
      this.busy = batch !== undefined;
      while (batch) batch = await this.deliver(batch, output, () => this.takeAhead().then(map));
    }
  }

  /** During a backlog it returns the next batch, which is mapped while the output takes this one. */
  private async deliver(
    batch: Batch,
    output: Output,
    mapAhead: () => Promise<Batch | undefined>,
  ): Promise<Batch | undefined> {
    const { queue, keeper } = this.ports;
    const kept = queue.takeIntent(batch.entries);
    if (kept?.destination === queue.destination) {
      batch.note({ stored: kept.stored, refused: [] });
      if (!(await this.write(batch, kept, output))) return undefined;
    }
    let next: Promise<Batch | undefined> | undefined;
    for (let follows = kept?.id; batch.open.length > 0;) {
      const { place, maxBytes } = await this.retry(() => output.plan());
      const tweets = batch.firstWithin(maxBytes);
      const { entries, stored } = batch;
      const claim = { id: randomUUID(), follows, entries, tweets, place, stored: [...stored] };
      const repeats = await this.retry(() => queue.claim(claim, keeper.repeatWindow));
      // Another parser has taken the batch over.
      if (!repeats) return next;
      follows = claim.id;
      batch.dropRepeats(repeats);
      next ??= mapAhead();
      // A stop can end its wait for a module before anything awaits it.
      next.catch(() => undefined);
      const keys = tweets.filter((_, at) => !repeats.has(at)).map(({ key }) => key);
      if (!(await this.write(batch, { place, keys }, output))) return next;
    }
    const settlement = batch.settlement();
    // Last, so that after a crash above another parser finishes the batch.
    await this.retry(() => queue.settle(settlement));
    if (settlement.deadLetters.length > 0) await this.ports.letters.makeRoom(this.noteProgress);
    return next;
  }

  /** False if another parser holds the write. The batch then waits in Redis, and others go first. */
  private async write(batch: Batch, intent: Intent, output: Output): Promise<boolean> {
    const records = batch.recordsOf(intent.keys);
    const written = await this.retry(() => output.write(intent, records));
    if (written === 'held') this.warnHeld('it may still write the batch');
    else batch.note(written);
    return written !== 'held';
  }

  /** Gives way to a stop, and to the chores of `take`, which need every batch settled. */
  private async takeAhead(): Promise<Entry[]> {
    const { queue, signal } = this.ports;
    if (signal.aborted || !this.joined || performance.now() >= this.upkeepAt) return [];
    return queue.takeAhead();
  }

  private async take(output: Output): Promise<Entry[]> {
    const { queue, keeper, log } = this.ports;
    if (!this.joined) {
      await keeper.declare();
      queue.rewind();
      this.joined = true;
    }
    if (performance.now() >= this.upkeepAt) {
      // First, so that a parser whose output is unusable leaves the entries to the others.
      const { name, atLeastOnce } = await output.maintain();
      queue.destination = name;
      this.state.atLeastOnce = atLeastOnce;
      // Brings back the batches that were held.
      queue.rewind();
      if (performance.now() >= this.takeOverAt) {
        const entries = await queue.rescue(this.settings.goneAfterMs);
        if (entries > 0) log.info({ entries }, 'took over from a lost parser');
      }
      this.upkeepAt = performance.now() + this.settings.upkeepEveryMs;
    }
    const entries = await queue.take(BLOCK_MS);
    // After taking, so that the filter knows every rule that brought these tweets.
    await this.ports.tags.refresh().catch((error: unknown) => {
      queue.rewind();
      throw error;
    });
    return entries;
  }

  /** Repeats a step until it works. An outage is waited out, however long, and never drops a line. */
  private async retry<T>(step: () => Promise<T>): Promise<T> {
    const { loop, log, now, signal } = this.ports;
    for (let retryMs = 50; ; retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS)) {
      loop.expect(this.settings.longestStepMs);
      try {
        const result = await step();
        if (this.state.failure) log.info({}, 'delivering again');
        this.state.failure = undefined;
        this.state.progressAt = now();
        this.answerDueAt = 0;
        return result;
      } catch (error) {
        if (signal.aborted) throw error;
        this.noteFailure(error);
        await loop.sleep(retryMs);
      }
    }
  }

  private readonly noteProgress = (): void => {
    this.ports.loop.expect(this.settings.longestStepMs);
    this.state.progressAt = this.ports.now();
  };

  private expectAnswer(limitMs: number): void {
    this.ports.loop.expect(limitMs);
    this.answerDueAt = this.ports.now() + limitMs;
  }

  private noteFailure(error: unknown): void {
    const message = this.ports.explain(error);
    this.state.failure = { since: this.state.failure?.since ?? this.ports.now(), message };
    this.warn(message);
    if (!(error instanceof RedisError)) return;
    // Redis may have lost the group or a reply, and the other parsers' heartbeats may be late.
    this.joined = false;
    this.takeOverAt = performance.now() + this.settings.goneAfterMs;
  }
}

export function activityOf(relays: Relay[]): Activity {
  const waiting = relays.some(({ report }) => report.failure);
  return {
    state: waiting ? 'waiting' : relays.some(({ busy }) => busy) ? 'working' : 'idle',
    outputs: Object.fromEntries(relays.map(({ name, report }) => [name, report])),
  };
}
