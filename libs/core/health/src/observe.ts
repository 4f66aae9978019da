import {
  readServerInfo,
  readSnapshot,
  type Connection,
  type ServerInfo,
  type Snapshot,
} from '@amba/redis';
import { storedUsage, type UsageReading } from '@amba/spending';

/** Everything that health is judged from. */
export interface Observation {
  snapshot: Snapshot;
  server: ServerInfo;
  usage?: UsageReading;
}

export async function observe(redis: Connection): Promise<Observation> {
  const [snapshot, server, usage] = await Promise.all([
    readSnapshot(redis),
    readServerInfo(redis),
    storedUsage.read(redis),
  ]);
  return { snapshot, server, usage };
}
