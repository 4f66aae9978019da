import { createHash } from 'node:crypto';
import { normalize } from 'node:path';
import { UserError } from '@amba/common';
import type { OutputConfig } from '@amba/config';
import type { NamedOutput } from '@amba/redis';

/**
 * Tags and format count, since an output that differs in them may run beside this one in another
 * parser. If the two shared a queue, each would miss the tweets that the other took.
 */
export function fingerprintOf({ tags, transformer, destination }: OutputConfig): string {
  const place =
    destination.kind === 'file' ? normalize(destination.pathAsWritten) : destination.topic;
  const format = { ...transformer, timeLimit: undefined, memoryLimit: undefined };
  const parts = [destination.kind, place, tags?.toSorted(), format];
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url');
}

/** Finds the queue in Redis of each of this parser's outputs, also of one that was renamed. */
export class QueueFinder {
  /** By the name of the output. Empty until `find` has worked, and the same from then on. */
  queues = new Map<string, string>();

  constructor(
    private readonly outputs: Record<string, OutputConfig>,
    private readonly findQueues: (outputs: NamedOutput[]) => Promise<string[]>,
    /** Redis lost its data, and another parser has made a new queue. Both must not be read. */
    private readonly onMoved: (error: UserError) => void,
  ) {}

  /** Call it again and again, so that a Redis that has lost its data learns the queues anew. */
  async find(): Promise<string[]> {
    const outputs = Object.entries(this.outputs).map(([name, output]) => ({
      name,
      fingerprint: fingerprintOf(output),
      queue: this.queues.get(name),
    }));
    const found = await this.findQueues(outputs);
    const moved = outputs.find(({ queue }, at) => queue && queue !== found[at]);
    if (moved) {
      const error = new UserError(
        `the output ${moved.name} has a new queue, so this parser restarts`,
      );
      this.onMoved(error);
      throw error;
    }
    this.queues = new Map(outputs.map(({ name }, at) => [name, found[at]!]));
    return found;
  }
}
