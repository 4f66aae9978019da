import { CHANNEL_DEADLINE_MS } from '@amba/alerts';
import type { Loop } from '@amba/worker';

/** Tells an outside service that all is well, so that it notices when this host dies. */
export async function keepPinging(
  loop: Loop,
  ports: { ping(): Promise<void>; well(): boolean },
  { checkEvery }: { checkEvery: number },
): Promise<void> {
  let pingAt = 0;
  await loop.repeat(checkEvery, 'cannot ping ALERT_PING_URL', async () => {
    if (!ports.well() || performance.now() < pingAt) return;
    pingAt = performance.now() + 30 * checkEvery;
    loop.expect(CHANNEL_DEADLINE_MS);
    await ports.ping();
  });
}
