import { OutputQueue } from '@amba/redis';

/** The collection finds its own repeats, and must see them: one may bring another rule's tag. */
export class CollectionQueue extends OutputQueue {
  override claim(): Promise<Set<number>> {
    return Promise.resolve(new Set());
  }
}
