import type { Sample } from '@amba/health';
import type { Connection } from './connection.ts';
import { KEYS } from './keys.ts';

const KEPT_SAMPLES = 720;

export async function addSample(redis: Connection, sample: Sample): Promise<void> {
  await redis.write(
    ['RPUSH', KEYS.samples, JSON.stringify(sample)],
    ['LTRIM', KEYS.samples, -KEPT_SAMPLES, -1],
  );
}

export async function readSamples(redis: Connection, latest = KEPT_SAMPLES): Promise<Sample[]> {
  const samples = await redis.run((client) => client.lrange(KEYS.samples, -latest, -1));
  return samples.map((json) => JSON.parse(json) as Sample);
}
