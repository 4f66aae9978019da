/** Remembers at least the last `window` ids and at most twice as many, so memory stays bounded. */
export class RecentIds {
  private newer = new Set<string>();
  private older = new Set<string>();

  constructor(private readonly window: number) {}

  /** Records the id, and tells whether it was there already. */
  isRepeat(id: string): boolean {
    if (this.newer.has(id)) return true;
    const known = this.older.has(id);
    if (this.newer.size >= this.window) [this.older, this.newer] = [this.newer, new Set()];
    this.newer.add(id);
    return known;
  }
}
