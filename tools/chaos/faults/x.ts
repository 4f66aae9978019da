import type { SimulatorFault, SimulatorRefusal } from '@amba/testing';
import { breakLinks, type Fault, type Scene } from './fault.ts';

const REFUSALS: SimulatorRefusal[] = [
  'unauthorized',
  'credits-depleted',
  'forbidden',
  'no-rules',
  'too-many-connections',
  'usage-capped',
  'rate-limited',
  'provisioning',
  'html-503',
];

function onX(times: number, strike: Fault['strike']): Fault {
  return { needs: ['x'], times, strike };
}

function onStream(fault: SimulatorFault): Fault {
  return onX(2, ({ rig }) => rig.x.fault(fault));
}

/** The stream is reset too, so that the fetcher and the gap's search have to ask X again. */
function onRequests(times: number, choose: (scene: Scene) => SimulatorFault): Fault {
  return onX(times, async (scene) => {
    await scene.rig.x.fault(choose(scene));
    await scene.rig.x.fault({ kind: 'reset' });
    await scene.hold();
    await scene.rig.x.clearFaults();
  });
}

function blackHole({ rig, hold }: Scene): Promise<void> {
  return breakLinks([rig.toX], 'blackHole', async () => {
    await hold();
    // The simulator has no TCP timeout, by which X would at last give up the dead connection.
    await rig.x.fault({ kind: 'ghost', durationMs: 0 });
  });
}

export const X_FAULTS = {
  'cut X': onX(2, ({ rig, hold }) => breakLinks([rig.toX], 'cut', hold)),
  'black-hole X': onX(1, blackHole),
  'X cuts a line': onStream({ kind: 'cut-line' }),
  'X hangs': onStream({ kind: 'hang' }),
  'X disconnects': onStream({ kind: 'disconnect' }),
  'X does not answer': onRequests(1, ({ pick }) => ({
    kind: pick(['hang-before-headers', 'close-after-200'] as const),
  })),
  'X refuses': onRequests(2, ({ pick }) => ({ kind: 'refuse', error: pick(REFUSALS) })),
  'X refuses search': onRequests(1, ({ pick }) => ({
    kind: 'refuse',
    endpoint: 'search',
    error: pick(['rate-limited', 'html-503', 'unauthorized'] as const),
  })),
} satisfies Record<string, Fault>;
