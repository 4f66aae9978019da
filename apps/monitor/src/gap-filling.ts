import { MINUTE } from '@amba/common';
import { fillGap, reasonToLeave, searchableAt, viewGap, type Filler, type Gap } from '@amba/gaps';
import { SourceError } from '@amba/ports';
import type { Store } from '@amba/redis';
import type { CommonPorts, Loop } from '@amba/worker';

export interface GapFillingPorts extends CommonPorts, Pick<Store, 'readNewGaps'> {
  store: Filler['store'];
  /** Absent without a token. */
  searcher?: Filler['searcher'];
  leading(): boolean;
}

/** Searches for the tweets of each new gap, as far as the configuration allows unasked. */
export async function keepFillingGaps(
  loop: Loop,
  ports: GapFillingPorts,
  settings: Filler['settings'] & { monitor: { checkEvery: number } },
): Promise<void> {
  const { store, searcher, log } = ports;
  const pause = async (durationMs: number): Promise<void> => {
    await loop.sleep(durationMs);
    loop.expect(MINUTE);
  };

  await loop.repeat(2 * settings.monitor.checkEvery, 'cannot fill a gap yet', async () => {
    if (!ports.leading()) return;
    const toSearch: Gap[] = [];
    for (const gap of await ports.readNewGaps()) {
      const left = searcher ? reasonToLeave(gap, settings) : 'the monitor has no bearer token';
      if (left) await store.saveGap({ ...gap, left });
      else toSearch.push(gap);
    }
    for (const gap of toSearch) {
      if (!searcher || store.now() < searchableAt(gap, settings) || !ports.leading()) continue;
      await pause(0);
      try {
        const filler = { settings, store, searcher, signal: loop.signal, pause };
        const filled = await fillGap(filler, gap.id, settings.gaps.autoFillTweets);
        if (filled) log.info(viewGap(filled, store.now()), 'searched a gap');
      } catch (error) {
        if (error instanceof SourceError) await pause(MINUTE * settings.x.timeScale);
        throw error;
      }
    }
  });
}
