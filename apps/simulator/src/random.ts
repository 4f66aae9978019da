/** A generator that starts from a seed and a position, so any tweet can be made again alone. */
export class Random {
  private state: number;

  constructor(seed: number, position: number) {
    this.state = mix(mix(seed) + position);
  }

  below(limit: number): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    return Math.floor((mix(this.state) / 2 ** 32) * limit);
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }
}

/** MurmurHash3's finaliser: neighbouring inputs give unrelated outputs. */
function mix(value: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35);
  return (value ^ (value >>> 16)) >>> 0;
}
