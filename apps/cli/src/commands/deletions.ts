import { checkStore, CollectionThread } from '@amba/collection';
import { plural, SECOND, sleep, tweets, UserError } from '@amba/common';
import { collectionPath, xSettings } from '@amba/config';
import { runCheck, type Check } from '@amba/deletions';
import { lockFile } from '@amba/files';
import { XApi, XCompliance } from '@amba/x';
import { collectionConfig, usingCollection, type CollectionFlags } from '../collection.ts';
import { print, stopSignal } from '../terminal.ts';

interface CheckFlags extends CollectionFlags {
  json?: boolean;
  skipImported?: boolean;
}

export async function check(flags: CheckFlags): Promise<number> {
  const config = collectionConfig(flags);
  const path = collectionPath(config);
  // For its errors about a missing or unusable file.
  await usingCollection(config, () => undefined);
  const signal = stopSignal();
  const x = new XCompliance(new XApi(xSettings(config), signal));
  const pause = async (durationMs: number): Promise<void> => {
    await sleep(durationMs, signal);
    if (signal.aborted) throw new UserError('Stopped. Run the same command again to go on.');
  };

  let lock = await lockFile(`${path}.deletions-lock`);
  if (!lock) console.error('Waiting for the check that the monitor or another command is running.');
  while (!lock) lock = await pause(SECOND / 2).then(() => lockFile(`${path}.deletions-lock`));
  const thread = new CollectionThread({ path, timeoutMs: 4 * config.kafka.timeoutMs });
  try {
    const onJob = (ids: number): void => console.error(`Asking X about ${tweets(ids)}.`);
    const ports = { x, store: checkStore(path, thread, pause), now: Date.now, pause, onJob };
    const done = await runCheck(ports, { ...config.x, imported: !flags.skipImported });
    const { asked, reported, removed, changed, skipped, unknown } = done;
    const counts = { asked, reported, removed, changed, skipped, unknown };
    await print(flags.json ? JSON.stringify(counts) : describe(done));
    return Math.min(unknown, 1);
  } catch (error) {
    await pause(0);
    throw error;
  } finally {
    await thread.close();
    await lock.release();
  }
}

function describe(done: Check): string {
  const why = done.synthetic
    ? 'the simulator is asked only about its own tweets'
    : 'X is not asked about synthetic tweets';
  return [
    `Asked about ${tweets(done.asked)}, of which X reported ${done.reported}.`,
    `Removed ${tweets(done.removed)}, and took an embedded tweet or a place out of ${done.changed}.`,
    done.skipped > 0 && `Skipped ${tweets(done.skipped)}, because ${why}.`,
    done.unknown > 0 && `Ignored ${plural(done.unknown, 'answer')} with an unknown reason.`,
    done.reported > 0 &&
      'To remove them from your files too, run "amba-twitter deletions apply FILE…".',
  ]
    .filter(Boolean)
    .join('\n');
}
