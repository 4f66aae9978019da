import { loadConfig } from '@amba/config';
import type { Role } from '@amba/health';
import { makeDataFolderPrivate } from '@amba/servers';
import { supervise } from '@amba/supervisor';
import { createLog } from '@amba/worker';
import { controlBySignals } from '../hang-up.ts';

export async function run(role: Role): Promise<void> {
  const control = controlBySignals();
  const config = loadConfig();
  makeDataFolderPrivate(config.dataDir);
  await supervise([role], loadConfig, await createLog(config, 'supervisor'), control);
}
