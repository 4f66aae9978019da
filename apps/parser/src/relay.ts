import { SECOND } from '@amba/common';
import type { OutputConfig } from '@amba/config';
import type { OutputReport } from '@amba/health';
import { createSink, loadFormat } from '@amba/outputs';
import type { Entry, Sink } from '@amba/ports';
import { Connection, declareOutputs, OutputQueue, RedisError } from '@amba/redis';
import { recurring, type Loop, type Worker } from '@amba/worker';
import { Batch, type Mapping } from './batch.ts';

const BLOCK_MS = SECOND;
const LONGEST_RETRY_MS = 2 * SECOND;

/** Moves entries to one output: take, map, drop repeats, write, and acknowledge last. */
export class Relay {
  readonly report: OutputReport;
  repeatWindow: number;
  busy = false;
  private readonly queue: OutputQueue;
  private readonly loop: Loop;
  private readonly warn: (cause: string) => void;
  private joined = false;
  private upkeepAt = 0;
  private rescueAt = 0;

  constructor(
    private readonly worker: Worker,
    readonly name: string,
    private readonly output: OutputConfig,
  ) {
    this.report = { progressAt: worker.redis.now() };
    this.repeatWindow = worker.config.parser.repeatWindow;
    this.queue = new OutputQueue(new Connection(worker.config, BLOCK_MS), name, worker.id);
    this.loop = worker.loop();
    this.warn = recurring(worker.log.child({ output: name }), 'cannot deliver; trying again');
  }

  /** A stop ends the wait for entries. A batch in hand is finished, if the output is up. */
  async run(): Promise<void> {
    const { config, signal } = this.worker;
    let sink: Sink | undefined;
    try {
      const format = await this.persist(() => loadFormat(this.output.transformer));
      sink = await createSink(this.output.sink, { ...config, header: format.header });
      const mapping = { name: this.name, tags: this.output.tags, format };
      while (!signal.aborted) await this.relay(mapping, sink);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      await sink?.close();
    }
  }

  private async relay(mapping: Mapping, sink: Sink): Promise<void> {
    const entries = await this.persist(() => this.take(sink));
    this.busy = entries.length > 0;
    let batch = this.busy ? await Batch.of(entries, mapping) : undefined;
    while (batch) batch = await this.deliver(batch, mapping, sink);
  }

  /** During a backlog it returns the next batch, which it maps while the output takes this one. */
  private async deliver(batch: Batch, mapping: Mapping, sink: Sink): Promise<Batch | undefined> {
    const repeats = await this.persist(() => this.queue.claim(batch.candidates, this.repeatWindow));
    const records = batch.candidates.filter((_, index) => !repeats.has(index));
    const next = this.mapAhead(mapping);
    const refusals = await this.persist(() => sink.write(records));
    const settlement = batch.settlement(records, refusals);
    // Last, so that a crash above repeats the batch instead of losing it.
    await this.persist(() => this.queue.settle(settlement));
    return next;
  }

  /** Gives way to a stop, and to the chores of `take`, which need every batch settled. */
  private async mapAhead(mapping: Mapping): Promise<Batch | undefined> {
    if (this.worker.signal.aborted || !this.joined || performance.now() >= this.upkeepAt) return;
    const entries = await this.queue.takeAhead();
    return entries.length > 0 ? Batch.of(entries, mapping) : undefined;
  }

  private async take(sink: Sink): Promise<Entry[]> {
    const { config, redis, log } = this.worker;
    if (!this.joined) {
      await declareOutputs(redis, Object.keys(config.outputs));
      this.queue.rewind();
      this.joined = true;
    }
    if (performance.now() >= this.upkeepAt) {
      // First, so that a parser whose output is unusable leaves the entries to the others.
      await sink.maintain();
      if (performance.now() >= this.rescueAt) {
        const entries = await this.queue.rescue(config.monitor.stallAfter);
        if (entries > 0) log.info({ output: this.name, entries }, 'took over from a lost replica');
      }
      this.upkeepAt = performance.now() + 2 * config.monitor.checkEvery;
    }
    return this.queue.take(BLOCK_MS);
  }

  /** Repeats a step until it works. An outage is waited out, however long, and never drops a line. */
  private async persist<T>(step: () => Promise<T>): Promise<T> {
    const { config, redis, signal, log } = this.worker;
    for (let retryMs = 50; ; retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS)) {
      this.loop.expect(Math.max(config.kafka.timeoutMs, config.redis.timeout + BLOCK_MS));
      try {
        const result = await step();
        if (this.report.failure) log.info({ output: this.name }, 'delivering again');
        this.report.failure = undefined;
        this.report.progressAt = redis.now();
        return result;
      } catch (error) {
        if (signal.aborted) throw error;
        this.noteFailure(error);
        await this.loop.sleep(retryMs);
      }
    }
  }

  private noteFailure(error: unknown): void {
    const { config, redis } = this.worker;
    const message = this.worker.explain(error);
    this.report.failure = { since: this.report.failure?.since ?? redis.now(), message };
    this.warn(message);
    if (!(error instanceof RedisError)) return;
    // Redis may have lost the group or a reply, and the other replicas' heartbeats may be late.
    this.joined = false;
    this.rescueAt = performance.now() + config.monitor.stallAfter;
  }
}
