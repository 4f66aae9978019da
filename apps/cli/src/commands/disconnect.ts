import { xSettings } from '@amba/config';
import { XApi } from '@amba/x';
import { targetConfig, type TargetFlags } from '../running.ts';
import { confirm, print } from '../terminal.ts';

export async function disconnect(flags: TargetFlags & { yes?: boolean }): Promise<void> {
  const api = new XApi(xSettings(targetConfig(flags, 'token')));
  await print('This ends every filtered stream of the app, also one that another program holds.');
  await confirm('End them?', flags);
  await print(`Connections ended: ${await api.endStreams()}.`);
}
