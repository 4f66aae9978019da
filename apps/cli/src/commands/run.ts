import { loadConfig } from '@amba/config';
import type { Role } from '@amba/health';
import { supervise } from '@amba/supervisor';
import { createLog } from '@amba/worker';
import { stopSignal } from '../terminal.ts';

export async function run(role: Role): Promise<void> {
  const signal = stopSignal();
  await supervise([role], loadConfig, await createLog(loadConfig(), 'supervisor'), signal);
}
