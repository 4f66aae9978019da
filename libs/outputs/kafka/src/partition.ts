const SEED = 0x9747b28c;
const MIXER = 0x5bd1e995;

/** The partition that Kafka's Java client would choose: MurmurHash2 of the key. */
export function partitionOf(key: Buffer, partitions: number): number {
  const tailBytes = key.length % 4;
  const tailAt = key.length - tailBytes;
  let hash = SEED ^ key.length;
  for (let at = 0; at < tailAt; at += 4) {
    const word = Math.imul(key.readInt32LE(at), MIXER);
    hash = Math.imul(hash, MIXER) ^ Math.imul(word ^ (word >>> 24), MIXER);
  }
  if (tailBytes > 0) hash = Math.imul(hash ^ key.readUIntLE(tailAt, tailBytes), MIXER);
  hash = Math.imul(hash ^ (hash >>> 13), MIXER);
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % partitions;
}
