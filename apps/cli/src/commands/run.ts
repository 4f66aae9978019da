import { loadConfig } from '@amba/config';
import type { Role } from '@amba/health';
import { makeDataFolderPrivate } from '@amba/servers';
import { supervise } from '@amba/supervisor';
import { createLog } from '@amba/worker';
import { controlBySignals } from '../hang-up.ts';
import { refuseUnknownTags } from '../tags.ts';

export async function run(role: Role): Promise<void> {
  const control = controlBySignals();
  const config = loadConfig();
  makeDataFolderPrivate(config.dataDir);
  const log = await createLog(config, 'supervisor');
  if (role === 'parser') await refuseUnknownTags(config, log);
  await supervise([role], loadConfig, log, control);
}
