import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { sleep } from '@amba/common';
import { until } from '@amba/testing';
import type { Admin } from 'kafkajs';
import { PATIENCE_MS } from './plan.ts';

/** As many as the parser would give a topic that it creates. */
const PARTITIONS = 3;
/** Asking is slow on purpose, to leave the cores alone. Times come from the broker's own stamps. */
const ASK_EVERY_MS = 200;

/** A fresh topic, in which the broker stamps each event with the time that it stored it. */
export class Topic {
  readonly name = `bench-${randomUUID()}`;

  constructor(
    private readonly admin: Admin,
    readonly brokers: string,
  ) {}

  async create(): Promise<this> {
    const configEntries = [{ name: 'message.timestamp.type', value: 'LogAppendTime' }];
    const topics = [{ topic: this.name, numPartitions: PARTITIONS, configEntries }];
    await this.admin.createTopics({ topics, waitForLeaders: false });
    await until(async () => (await this.count()) === 0);
    return this;
  }

  /** Waits until the broker holds this many events, and fails if it holds more. */
  async reach(events: number): Promise<void> {
    const reached = async (): Promise<boolean> => {
      await sleep(ASK_EVERY_MS);
      return (await this.count()) >= events;
    };
    await until(reached, { what: `${events} events at the broker`, timeoutMs: PATIENCE_MS });
    const count = await this.count();
    if (count !== events) throw new Error(`The broker holds ${count} events, not ${events}`);
  }

  async lastStoredAt(): Promise<number> {
    const last = ['-C', '-b', this.brokers, '-t', this.name, '-o', '-1', '-e', '-q', '-f', '%T '];
    const { stdout } = await promisify(execFile)('kcat', [...last, '-X', 'fetch.wait.max.ms=10']);
    return Math.max(...stdout.trim().split(' ').map(Number));
  }

  async delete(): Promise<void> {
    await this.admin.deleteTopics({ topics: [this.name] });
  }

  private async count(): Promise<number> {
    const partitions = await this.admin.fetchTopicOffsets(this.name);
    return partitions.reduce((sum, { high }) => sum + Number(high), 0);
  }
}
