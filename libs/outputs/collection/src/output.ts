import { existsSync } from 'node:fs';
import { access, constants } from 'node:fs/promises';
import { dirname } from 'node:path';
import { joinPieces } from '@amba/common';
import type {
  DestinationState,
  Entry,
  Finding,
  Intent,
  Output,
  OutputContext,
  OutputKind,
  OutputRecord,
  Written,
} from '@amba/ports';
import { Collection } from './collection.ts';
import { explained } from './sqlite.ts';
import type { ReceivedLine } from './store.ts';
import { CollectionThread } from './thread.ts';

/** A raw line, with the entry that brought it. Without one it counts as imported when it was planned. */
interface LineRecord extends OutputRecord {
  readonly entry?: Pick<Entry, 'id' | 'origin' | 'receivedAt'>;
}

interface Place {
  readonly plannedAt: number;
}

/** It is no choice under `outputs`, and so has no settings of its own there. */
export const collectionOutput: Pick<OutputKind<{ path: string }>, 'open' | 'check'> = {
  open: ({ path }, context) => Promise.resolve(new CollectionOutput(path, context)),
  check: ({ path }) => check(path),
};

/** Keeps raw lines. Anyone may write a batch again, since the file has each line under a key. */
class CollectionOutput implements Output<Place> {
  private readonly thread: CollectionThread;

  constructor(
    private readonly path: string,
    private readonly context: OutputContext,
  ) {
    this.thread = new CollectionThread({ path, timeoutMs: context.timeoutMs, create: true });
  }

  async maintain(): Promise<DestinationState> {
    this.context.onRequest?.(this.context.timeoutMs);
    await this.thread.call('probe');
    return { name: `collection:${this.path}` };
  }

  plan(): Promise<{ place: Place; maxBytes: number }> {
    return Promise.resolve({ place: { plannedAt: Date.now() }, maxBytes: Infinity });
  }

  async write({ place }: Intent<Place>, records: readonly LineRecord[]): Promise<Written> {
    this.context.onRequest?.(this.context.timeoutMs);
    await this.thread.call(
      'storeLines',
      records.map((record) => receivedLine(record, place)),
    );
    return { stored: records.map(({ key }) => key), refused: [] };
  }

  close(): Promise<void> {
    return this.thread.close();
  }
}

function receivedLine({ value, entry }: LineRecord, { plannedAt }: Place): ReceivedLine {
  const line = Buffer.isBuffer(value) ? value : joinPieces(value);
  const { origin = 'import', receivedAt = plannedAt } = entry ?? {};
  return { line, origin, receivedAt, queuedAt: entry ? Number.parseInt(entry.id) : plannedAt };
}

async function check(path: string): Promise<Finding> {
  let nearest = path;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    await access(nearest, constants.W_OK);
    if (nearest === path) (await Collection.open(path)).close();
  } catch (error) {
    throw explained(error, path);
  }
  return { ok: `${path} can be written` };
}
